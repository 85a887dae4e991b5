package sarif

// rule describes a reason. GitHub demands all three texts. A rule has no level, since that depends
// on the finding.
type rule struct {
	ID               string  `json:"id"`
	Name             string  `json:"name"`
	ShortDescription message `json:"shortDescription"`
	FullDescription  message `json:"fullDescription"`
	Help             message `json:"help"`
}

func newRule(reason, title, meaning string) rule {
	help := meaning + " Each finding names the object and the fix. To see it again, run certlatch check -f ."
	return rule{reason, reason, message{title}, message{meaning}, message{help}}
}

// knownRules has the reasons that check gives, whether or not it found them this time.
func knownRules() []rule {
	return []rule{
		newRule("CircularOrder", "The order of applying is a circle",
			"Argo CD or Flux applies a set, or something that it waits for, only once the held database is healthy."),
		newRule("DatabaseNotFound", "A set's database is not among the files",
			"Only the Secrets that the set lists were checked."),
		newRule("DuplicateDatabase", "Two sets name one database",
			"A database has one SecretSet, and the controller stalls the other."),
		newRule("DuplicateObject", "Two manifests of one object differ",
			"The first was checked, but the one that is applied last wins."),
		newRule("GateNotEnforced", "Nothing holds a database",
			"A label is missing, so the database may start before its Secrets are right."),
		newRule("InvalidClientConfig", "A ClientConfig is not usable",
			"The operator cannot reach a cluster that the database names."),
		newRule("InvalidDatabase", "A database's manifest has a fault",
			"certlatch cannot work out which Secrets the database reads, or which set it belongs to."),
		newRule("InvalidSecret", "A Secret's content is wrong",
			"A Secret lacks a key, has a value that its reader rejects, or has one that is almost surely a mistake."),
		newRule("InvalidSpec", "A SecretSet or an annotation has a fault",
			"The API server would refuse it, or the controller could not do what it asks."),
		newRule("LabelMissing", "A Secret lacks a label",
			"The operator finds, reloads or copies the Secret by that label."),
		newRule("LimitExceeded", "A Secret is too large",
			"certlatch does not keep or copy a Secret beyond its limits."),
		newRule("MaterialLost", "New passwords would meet old data",
			"The database starts from data that depends on other passwords or keys than the set would generate."),
		newRule("NoSecretSet", "No set names a database",
			"Nothing looks after its Secrets. In a Namespace that has the gate's label, it stays held."),
		newRule("NotAllowed", "A set may not pass a Secret on",
			"It shares or copies a Secret in a way that certlatch does not allow."),
		newRule("NotExamined", "Something was not examined",
			"The files do not show all that will be applied, so a fault there would go unnoticed."),
		newRule("NotProvided", "A Secret or a key will be missing",
			"A workload or a template reads something that nothing among the files provides."),
		newRule("NotShared", "A Secret is not shared with this namespace",
			"A set asks another namespace for something that no set there shares with it."),
		newRule("OwnershipConflict", "Two writers would fight over a Secret",
			"Each would overwrite the other, perhaps while the database starts."),
		newRule("PullSecretMismatch", "A pull secret does not fit the pods",
			"It has no login for their images, or the pods do not get it."),
		newRule("RacesOperator", "A writer races the operator",
			"No set holds the database, and its operator makes up a Secret that another writer is to deliver."),
		newRule("UnreadableFile", "A file cannot be read",
			"It has a database or a set, so those were not checked."),
		newRule("WaitingForResource", "A resource that a database refers to is not among the files",
			"Its Secrets were not checked, and the database is held until it exists."),
		newRule("WaitingForSecret", "Nothing provides a Secret",
			"A database or a set reads a Secret that nothing among the files writes."),
	}
}
