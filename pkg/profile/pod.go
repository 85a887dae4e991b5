package profile

// Pod is what decides whether a node can pull the images of some of a database's pods.
type Pod struct {
	// Images are those that the resource names. The operator may add others of its own choice.
	Images         []Image
	ServiceAccount string
	// PullSecrets are those that the pod lists. Only a pod that lists none gets its ServiceAccount's.
	PullSecrets []string
}

// Image is the name of an image, as a field of the database resource gives it.
type Image struct{ Name, Field string }
