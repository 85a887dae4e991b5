package rotation

// applyOperated applies a database whose operator would bring back its StatefulSet after the test.
func (ns *namespace) applyOperated(manifest string) {
	database := ns.Apply(manifest)
	ns.T.Cleanup(func() {
		if !ns.T.Failed() {
			ns.Delete(database)
		}
	})
}
