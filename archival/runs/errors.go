package runs

// The guards.
const (
	GuardStore      = "store"
	GuardMarker     = "marker"
	GuardPrivileges = "privileges"
	GuardMinAge     = "min_age"
	GuardPercent    = "max_delete_percent"
)
