package order

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/finding"
)

// Reason is that of a circle in status, doctor and check.
const Reason = "CircularOrder"

// Circle is a wait that cannot end until someone changes the order.
type Circle struct {
	// Certain is false if the circle rests on something that cannot be seen. The message says what.
	Certain bool `json:"certain"`
	// Message names each wait in the circle, and the fix.
	Message string `json:"message"`
}

// Finding is an error if the circle is certain, and otherwise a warning.
func (c Circle) Finding() report.Finding {
	if c.Certain {
		return report.Errorf(Reason, "%s", c.Message)
	}
	return report.New(report.Warning, Reason, "%s", c.Message)
}

// chain explains a wait, one link after another, down to the object that is not healthy. Each link
// is a clause about the object that the one before it ends with.
type chain struct {
	clause string
	next   *chain
	// fix breaks the chain at the first link that sets an order.
	fix string
	// doubt says why a link may not hold.
	doubt string
}

func (c *chain) after(link chain) *chain {
	if link.next = c; c != nil {
		link.fix, link.doubt = cmp.Or(link.fix, c.fix), cmp.Or(link.doubt, c.doubt)
	}
	return &link
}

func (c *chain) String() string {
	var clauses []string
	for ; c != nil; c = c.next {
		clauses = append(clauses, c.clause)
	}
	return strings.Join(clauses, ", which ")
}

func (c *chain) awaitedBy(w waiter, object Ref) *chain {
	link := chain{clause: "waits for the health of " + object.String()}
	if w.unjudged {
		link.doubt = fmt.Sprintf("%s has healthCheckExprs for a %s", w.Ref, object.Kind)
	}
	return c.after(link)
}

func (c *chain) dependedOnBy(d *deployer, dependency Ref) *chain {
	return c.after(chain{
		clause: "depends on " + dependency.String(),
		fix:    fmt.Sprintf("remove %s from the dependsOn of %s, or reverse that dependency", dependency.Name, d.Ref),
	})
}

func (c *chain) appliedBy(d *deployer) *chain {
	return c.after(chain{clause: "comes from " + d.String()})
}

func (c *chain) heldBy(object Ref) *chain { return c.after(chain{clause: "has " + object.String()}) }

func (c *chain) inLaterWave(d *deployer, m member, earlier stage) *chain {
	application := d.String()
	if d.Name == "" {
		application = "their Argo CD Application"
	}
	return c.after(chain{
		clause: fmt.Sprintf("is in %s of %s and so waits for %s", m.stage, application, earlier),
		fix: fmt.Sprintf("move %s to %s or an earlier one (the annotation %s), and terminate any running sync of %s",
			m.Ref, earlier, waveAnnotation, application),
	})
}

func certainCircle(cause, need Ref, why *chain) *Circle {
	outcome := "That is a circle"
	if why.doubt != "" {
		outcome += " as soon as " + why.doubt
	}
	message := fmt.Sprintf("%s waits for %s, which %s. %s; %s", cause, need, why, outcome, why.fix)
	return &Circle{Certain: why.doubt == "", Message: message}
}

// possibleCircle explains the first suspect, and names the others. need is in words.
func possibleCircle(cause Ref, need string, suspects []suspect) *Circle {
	first := suspects[0]
	message := fmt.Sprintf("%s waits for %s. If %s provides that, they wait in a circle, because it %s; %s",
		cause, need, first.Ref, first.why, first.why.fix)
	var others []string
	for _, s := range suspects[1:] {
		others = append(others, s.String())
	}
	if len(others) > 0 {
		message += ". The same goes for " + finding.List(others)
	}
	return &Circle{Message: message}
}
