package loss

import (
	"context"
	"time"
)

// explain parts each shortfall by its causes.
func (a *assessor) explain(ctx context.Context, shortfalls []Loss) (Losses, error) {
	var losses Losses
	mending := newMending(a, shortfalls)
	for _, shortfall := range shortfalls {
		writtenOff := a.writtenOff.where(func(l Loss) bool {
			return l.Run == shortfall.Run && l.Index == shortfall.Index
		})
		rest := shortfall
		take := func(writeOffs ...Loss) {
			for _, writeOff := range writeOffs {
				if part, found := rest.take(writeOff); found {
					losses = append(losses, part)
				}
			}
		}

		// What was accepted comes last, since a run may have copied it again after all.
		take(writtenOff.where(func(l Loss) bool { return l.Cause != Accepted })...)
		mended, err := mending.copiedAgain(ctx, rest, writtenOff.With(CopiedAgain))
		if err != nil {
			return nil, err
		}
		mended.At = time.Now().UTC()
		take(mended)
		take(writtenOff.With(Accepted)...)
		if len(rest.Months) > 0 {
			losses = append(losses, rest)
		}
	}
	return losses, nil
}

// take removes from a loss what a write-off covers, and returns that part. The months do not tell how many
// relationships they count, so in doubt the loss keeps the higher count.
func (l *Loss) take(writeOff Loss) (part Loss, found bool) {
	part = writeOff
	part.Months = l.Months.within(writeOff.Months)
	if len(part.Months) == 0 {
		return Loss{}, false
	}
	l.Months = l.Months.less(part.Months)
	left := min(l.Months.sum(), max(l.Count-writeOff.Count, 1))
	part.Count = l.Count - left
	l.Count = left
	return part, true
}
