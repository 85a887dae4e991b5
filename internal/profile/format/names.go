package format

// These may go into the CEL of an admission policy, so their patterns admit no quote.

// Word is a kind, a version or the name of a variable.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9]*$`
type Word string

// DNSName is the name of an object or of an API group.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
type DNSName string

// Pattern is the name of an object, in which ${name} may stand once for that of the database.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:Pattern=`^[a-z0-9.-]*(\$\{name\}[a-z0-9.-]*)?$`
type Pattern string

// LabelKey is the key of a label, an annotation or a field.
// +kubebuilder:validation:MaxLength=317
// +kubebuilder:validation:Pattern=`^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9][-A-Za-z0-9_.]*$`
type LabelKey string

// LabelValue is the value of a label, or the name of a field manager.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9_.]*$`
type LabelValue string

// DataKey is a key of a Secret's data.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9_.]+$`
type DataKey string

// Role is what a SecretSet's entry calls a Secret's purpose.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[a-z][A-Za-z0-9]*$`
type Role string
