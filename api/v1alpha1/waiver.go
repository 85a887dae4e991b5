package v1alpha1

// Waiver turns off one check.
type Waiver struct {
	// Check is DNSNames (the certificate must cover the database's hosts), Intermediates (ca.crt must
	// have them, for a database that looks only there), Keystore (certlatch must
	// be able to read a Java keystore), or one of those that a value must pass: Whitespace (none at
	// either end, and no line break), Placeholder (not a template, reference, path or example),
	// Ciphertext (not still encrypted), Wrapping (not in quotes, JSON or NAME=value), Encoding
	// (visible UTF-8 text, and not encoded twice), Sample (not a password or a key that an operator or a
	// chart has published) or Length (at most 55 bytes, for bcrypt).
	// +kubebuilder:validation:Enum=DNSNames;Whitespace;Placeholder;Ciphertext;Wrapping;Encoding;Length;Keystore;Intermediates;Sample
	// +required
	Check string `json:"check"`
}
