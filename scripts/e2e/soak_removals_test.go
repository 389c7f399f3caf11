package e2e

import (
	"strconv"
)

// prepareErasure chooses an archived node as the subject. If the source has it, the application deletes it first.
func (s *soak) prepareErasure(step *soakStep) {
	label := pick(s, "Order", "Order", "Customer")
	isArchived := func(e *modelEntity) bool { return e.Name == label && s.newest[e.UUID].entity != "" }
	subject := pick(s, s.filter(isArchived)...)
	if subject.where == inSource {
		s.deleteNodes([]*modelEntity{subject})
	}
	isErased := func(e entityState) bool {
		return e.UUID == subject.UUID || e.From == subject.UUID || e.To == subject.UUID
	}
	s.mayLose = isErased
	step.args = []string{"erase", "--yes", "--reason", "soak", "--subject", label + ":uuid=" + subject.UUID}
	step.check = func(*process) {
		for state := range s.documents {
			if isErased(state) {
				s.failOn(state.UUID, "the erasure of %s left %+v", subject.UUID, state)
			}
		}
	}
}

// prepareExpiry takes the first year.
func (s *soak) prepareExpiry(step *soakStep) {
	s.hasExpired = true
	s.mayLose = s.mayExpire
	step.args = []string{"expire", "--yes", "--before", strconv.Itoa(soakExpiryYear)}
	step.check = func(*process) {
		for _, e := range s.purgedIn(firstSoakYear) {
			s.failOn(e.UUID, "the expiry left %+v", e.entityState)
		}
	}
}

// mayExpire is exact for a purged node. For the rest it errs towards yes, and leaves the details to the oracle.
func (s *soak) mayExpire(state entityState) bool {
	e := s.entities[state.UUID]
	switch {
	case state.isRelationship():
		return s.touchesOldData(state)
	case e.where == onlyInArchive && state == e.entityState:
		return state.isOld()
	}
	wasContext := !state.isDue()
	return wasContext || e.wasOld
}
