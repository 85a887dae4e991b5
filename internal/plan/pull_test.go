package plan_test

import (
	"testing"

	"github.com/certlatch/certlatch/internal/profile"
)

func TestAMangledLoginHoldsOnlyANewDatabaseThatDependsOnIt(t *testing.T) {
	const entry = "database: {kind: StatefulSet, name: db}, secrets: [{name: pull, role: pullSecret, from: {name: login}"
	w := newWorld(t, entry+"}]")
	pods := func(image string) {
		w.setDatabase("template: {spec: {imagePullSecrets: [{name: pull}], containers: [{name: db, image: " + image + "}]}}")
	}
	w.put("login", data{".dockerconfigjson": []byte(
		`{"auths": {"sound.example": {"username": "u", "password": "p"}, "echo.example": {"username": "u", "password": "p\n"}}}`)})
	const mangled = "the password for echo.example begins or ends with white space"
	pods("echo.example/db")
	w.Expect(w.status("pull")).To(report("Faulty", "InvalidSecret", mangled))
	pods("sound.example/db")
	w.Expect(w.status("pull")).To(beValid())

	pods("echo.example/db")
	w.presence = profile.Presence{Runs: true}
	w.Expect(w.status("pull")).To(report("Ready", "InvalidSecret", mangled))
	w.setSpec(entry + ", waive: [{check: Whitespace}]}]")
	w.Expect(w.status("pull")).To(beValid())
}
