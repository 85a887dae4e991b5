package controllers

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAListOfSecretsIsTrimmedAndNeverTakenInPart(t *testing.T) {
	const reply = `{"kind": "PartialObjectMetadataList", "metadata": {"resourceVersion": "7", "continue": "next"}, "items": [
		{"metadata": {"namespace": "shop", "name": "other", "resourceVersion": "5", "annotations": {"a": "b"}}},
		{"metadata": {"namespace": "shop", "name": "orders-certlatch-store", "annotations": {"a": "b"}}}]}`
	g := NewWithT(t)
	list, err := decodeSecretNames(strings.NewReader(reply))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(list).To(And(HaveField("ResourceVersion", "7"), HaveField("Continue", "next"), HaveField("Items", HaveExactElements(
		And(HaveField("Name", "other"), HaveField("ResourceVersion", "5"), HaveField("Annotations", BeEmpty())),
		HaveField("Annotations", HaveKey("a"))))))

	g.Expect(decodeSecretNames(strings.NewReader(`{"items": null}`))).To(HaveField("Items", BeEmpty()))
	for length := range len(reply) {
		g.Expect(decodeSecretNames(strings.NewReader(reply[:length]))).Error().To(HaveOccurred(), reply[:length])
	}
}
