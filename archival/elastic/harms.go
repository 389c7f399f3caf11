package elastic

import "github.com/coldgraph/coldgraph/archival"

// A harm is what a setting or a mapping does to an index.
type harm struct {
	severity archival.Severity
	effect   string // follows "which"
}

var (
	harmHidden  = harm{archival.Hinders, "hides the index from patterns"}
	harmBlocked = harm{archival.Hinders, "blocks requests"}
	harmFailing = harm{archival.Hinders, "can make searches fail"}

	harmPolicy   = harm{archival.Endangers, "lets a lifecycle policy delete the index"}
	harmPipeline = harm{archival.Endangers, "lets a pipeline alter or drop documents"}
	harmCrash    = harm{archival.Endangers, "lets a crash lose acknowledged writes"}

	harmRebuilt  = harm{archival.Unusable, "keeps documents from coming back as they were stored"}
	harmNotFound = harm{archival.Unusable, "makes searches find the wrong documents, or none"}
	harmRefused  = harm{archival.Unusable, "makes the index refuse the archive's documents"}
	harmCollides = harm{archival.Unusable, "collides with the archive's own mapping"}
)

func hazardOf(index string, severity archival.Severity, cause, hint string) archival.Hazard {
	return archival.Hazard{Severity: severity, Indices: []string{index}, Cause: cause, Hint: hint}
}
