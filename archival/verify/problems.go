package verify

// A ProblemKind is a kind of damage. The table below describes each.
type ProblemKind string

// The problems that are faults.
const (
	Unavailable       ProblemKind = "unavailable_index"
	DeletedIndex      ProblemKind = "deleted_index"
	OutsideAlias      ProblemKind = "outside_alias"
	PurgedMissing     ProblemKind = "purged_missing"
	PurgedDamaged     ProblemKind = "purged_damaged"
	Missing           ProblemKind = "missing"
	Altered           ProblemKind = "altered"
	Unreadable        ProblemKind = "unreadable"
	MissingEnd        ProblemKind = "missing_end"
	Merged            ProblemKind = "merged"
	PurgedUnreachable ProblemKind = "purged_unreachable"
	BadReceipts       ProblemKind = "receipts"
	AfterBackup       ProblemKind = "after_backup"
)

// The problems that are no faults.
const (
	AcceptedLoss ProblemKind = "accepted_loss"
	LeftMerged   ProblemKind = "left_merged"
	Superseded   ProblemKind = "superseded"
	Replaced     ProblemKind = "replaced"
	Recopied     ProblemKind = "recopied"
	Surplus      ProblemKind = "surplus"
	Unreported   ProblemKind = "unreported"
	BeingRemoved ProblemKind = "being_removed"
)

// prefixPlaceholder stands in a hint for the archive's prefix.
const prefixPlaceholder = "PREFIX"

const (
	hintAcceptLoss    = " If there is none, `coldgraph verify --accept-loss` records the loss."
	hintRestoreBackup = "Restore the index from an Elasticsearch backup."
	hintCopyAgain     = "Run `coldgraph archive`, which copies again what is still in the source, " +
		"or repeat the import; for the rest, restore the index from an Elasticsearch backup."
	hintDeleteDamaged = " If there is none, delete them from Elasticsearch, and run `coldgraph verify --accept-loss`."
)

// blankFindings has the fixed fields of each problem's finding, in the order in which findings are shown.
var blankFindings = []Finding{
	{
		Problem: Unavailable,
		Fault:   true,
		What:    "Documents in an index that is red or closed",
		Hint:    "Bring its node back, open it, or restore it from a backup. Nothing else can be checked until then.",
	},
	{
		Problem: DeletedIndex,
		Fault:   true,
		What:    "Documents lost with an index that was deleted",
		Hint:    hintCopyAgain + hintAcceptLoss,
	},
	{
		Problem: OutsideAlias,
		Fault:   true,
		What:    "Documents in an index to which no alias of the archive leads, so that no reader sees them",
		Hint: "Add the index to the alias PREFIX-nodes or PREFIX-rels again. " +
			"If Elasticsearch made it anew after a deletion, delete it and run `coldgraph archive`.",
	},
	{
		Problem: PurgedMissing,
		Fault:   true,
		What:    "Nodes and relationships that were deleted from the source, and have no document",
		Hint:    hintRestoreBackup + hintAcceptLoss,
	},
	{
		Problem: PurgedDamaged,
		Fault:   true,
		What:    "Damaged documents of what was deleted from the source",
		Hint:    hintRestoreBackup + hintDeleteDamaged,
	},
	{
		Problem: Missing,
		Fault:   true,
		What:    "Documents that a run wrote, and that are missing",
		Hint:    hintCopyAgain + hintAcceptLoss,
	},
	{
		Problem: Altered,
		Fault:   true,
		What:    "Documents that do not match their digests",
		Hint:    "Delete them from Elasticsearch. " + hintCopyAgain,
	},
	{
		Problem: Unreadable,
		Fault:   true,
		What:    "Documents that cannot be read",
		Hint:    hintCopyAgain + hintDeleteDamaged,
	},
	{
		Problem: MissingEnd,
		Fault:   true,
		What:    "Relationships of which an end is missing",
		Hint:    hintCopyAgain + hintAcceptLoss,
	},
	{
		Problem: Merged,
		Fault:   true,
		What:    "Deleted nodes and relationships that are stored as one with another that took their id",
		Hint: "Back up the archive, and run `coldgraph archive`, which upgrades it and parts them. " +
			"Until then a range gives only one of each.",
	},
	{
		Problem: PurgedUnreachable,
		Fault:   true,
		What:    "Deleted nodes and relationships that are not stored as purged data is, so that a range may lack them",
		Hint:    "Bring them back with `coldgraph restore --run`, and archive them again.",
	},
	{
		Problem: BadReceipts,
		Fault:   true,
		What:    "Deletions for which the receipts do not account",
		Hint: "Without them, a new node may pass for a deleted one whose id it took. " +
			"Restore the index PREFIX-receipts from an Elasticsearch backup." + hintAcceptLoss,
	},
	{
		Problem: AfterBackup,
		Fault:   true,
		What:    "Documents that were written after the restored backup, and of which the source may have been purged",
		Hint: "Delete the archive's indices, and restore the backup that has them, by its name. " +
			"If that will not do, `coldgraph verify --accept-loss` records the loss, and lets it expire.",
	},
	{
		Problem: AcceptedLoss,
		What:    "Documents whose loss was accepted",
		Hint:    "Nothing. Ranges that may lack them are read with a warning.",
	},
	{
		Problem: LeftMerged,
		What:    "Nodes and relationships that format 1 deleted twice, and that the upgrade could not tell to be two",
		Hint:    "Nothing. A range gives each once.",
	},
	{
		Problem: Superseded,
		What:    "Damaged documents that a later, intact version has mended",
	},
	{
		Problem: Replaced,
		What:    "Unreadable documents of what was copied again since",
		Hint:    "Delete them from Elasticsearch, because an export or a snapshot of their dates may stop at them.",
	},
	{
		Problem: Recopied,
		What:    "Missing documents that a later run has copied again",
	},
	{
		Problem: Surplus,
		What:    "Documents beyond those that their run counted",
	},
	{
		Problem: BeingRemoved,
		What:    "Documents that an unfinished erasure or expiry has yet to delete",
		Hint:    "If it was stopped, repeat that command.",
	},
	{
		Problem: Unreported,
		What:    "Documents of a run whose report is gone, so that nothing says whether others are missing",
		Hint:    "Restore the index PREFIX-state from an Elasticsearch backup, if there is one.",
	},
}
