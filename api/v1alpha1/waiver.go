package v1alpha1

// Waiver turns off one check.
type Waiver struct {
	// Check is DNSNames (the certificate must cover the database's hosts) or Whitespace (a value
	// must not begin or end with white space or a byte order mark).
	// +kubebuilder:validation:Enum=DNSNames;Whitespace
	// +required
	Check string `json:"check"`
}
