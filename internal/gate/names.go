package gate

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/certlatch/certlatch/internal/profile"
)

// This file has Hold for objects that have no owner reference.

// mostWords is how many a database's name of 63 characters can have, between hyphens.
const mostWords = 32

// wordCounts is a list, since CEL has no other way to count.
func wordCounts() string {
	counts := make([]string, mostWords)
	for i := range counts {
		counts[i] = strconv.Itoa(i + 1)
	}
	return "[" + strings.Join(counts, ", ") + "]"
}

// namesakes returns CEL for the names of all databases that the object may be named after. To work
// them out costs the same in any namespace, which a look at every database would not.
func (e expressions) namesakes() string {
	var lists []string
	for _, prefix := range e.Operator.Prefixes {
		lead, _, _ := strings.Cut(prefix, profile.NamePlaceholder)
		lists = append(lists, fmt.Sprintf(`(!name.startsWith('%s') ? [] : [name.substring(%d)].map(rest,
  %s.map(n,
    n < size(rest.split('-')), rest.substring(0, size(rest) - size(rest.split('-', n + 1)[n]) - 1)))[0])`,
			lead, len(lead), wordCounts()))
	}
	for _, pattern := range e.Operator.OwnSecrets {
		// No hyphen follows the database's name here, so no prefix finds it.
		if lead, endsInName := strings.CutSuffix(pattern, profile.NamePlaceholder); endsInName {
			lists = append(lists, fmt.Sprintf("(name.startsWith('%s') ? [name.substring(%d)] : [])", lead, len(lead)))
		}
	}
	return strings.Join(lists, " +\n")
}

// isOpenByName ties an object without an owner to a database by the best evidence that it has:
//
//  1. a database that reads a Secret of this name;
//  2. the operator's labels;
//  3. a name that is the operator's own, or the longest prefix that fits.
//
// Without the label on the Namespace, what is left passes unless it may be the credentials of a
// database that is expected, whose spec could give them any name. With the label, a Secret passes only
// by the manual release of a database that the controller has not seen. Anything else passes if some
// database is open, for the sake of the nameless dry runs by which an operator looks for cert-manager.
func (e expressions) isOpenByName(forSecrets bool) string {
	instance := label(e.Operator.NameLabel)
	byLabels := fmt.Sprintf("%s == '%s' &&\n  %s != '' ? %s :\n",
		label(profile.ManagedByLabel), e.Operator.ManagedBy, instance, let("db", instance, e.passes("db")))
	if !forSecrets {
		return let("name", objectName, byLabels+e.amongNamesakes(
			fmt.Sprintf("%s ||\n(size(waiting) == 0 && (!%s ||\n  %s))", byLongestPrefix, isLabelled, e.anyIsOpen())))
	}
	return e.byReadersOr(byLabels + e.amongNamesakes(e.secretIsOpen()))
}

func (e expressions) passes(name string) string {
	return fmt.Sprintf("(%s ||\n  !(%s))", e.opens(name), e.gates(name))
}

// byReadersOr judges a Secret by the databases that read it. Without any, it gives a test the Secret's name.
func (e expressions) byReadersOr(test string) string {
	return let("name", objectName, let("readers", e.readers("name"),
		fmt.Sprintf("size(readers) > 0 ? readers.exists(db, %s) :\n%s", e.passes("db"), test)))
}

// readers names the databases that read a Secret which no set covers.
func (e expressions) readers(secret string) string {
	return e.namesIn(withGroups(padded(uncoveredAnnotation), e.Profile), " && e.endsWith('/' + "+secret+")")
}

// isOpenAmongNeighbours is isOpenByName for an operator that also works for resources of other kinds.
// A database owns all its children but some Secrets. One that no database is known to read is refused
// only while it is likely to be for a database that the controller has yet to see.
func (e expressions) isOpenAmongNeighbours(forSecrets bool) string {
	if !forSecrets {
		return "true"
	}
	first, others := string(e.Neighbours().FirstSuffix), []string{}
	for _, suffix := range e.Neighbours().Suffixes {
		others = append(others, string(suffix))
	}
	database := fmt.Sprintf("name.substring(0, size(name) - %d)", len(first))
	return e.byReadersOr(fmt.Sprintf(`size(%s) > 0 || %s.exists(end, name.endsWith(end)) || %s ||
(name.endsWith('%s') ? %s :
  !(%s) && (!%s || %s))`, ownerRefs, literal(others), e.skipsUnseen(),
		first, let("db", database, e.passes("db")), e.listsAny(expectedList), isLabelled, e.anyIsOpen()))
}

// skipsUnseen is true if the manual release names a database that the controller has not seen.
func (e expressions) skipsUnseen() string {
	return fmt.Sprintf("%s.exists(db,\n  !(%s) &&\n  !(%s))",
		e.namesIn(skippedList, ""), e.lists(heldList, "db"), e.lists(releasedList, "db"))
}

// amongNamesakes gives a test the namesakes that are let through as passing, and those that are held as waiting.
func (e expressions) amongNamesakes(test string) string {
	passing := fmt.Sprintf("namesakes.filter(db, %s ||\n  (!%s && %s))",
		e.opens("db"), isLabelled, e.lists(ungatedList, "db"))
	waiting := fmt.Sprintf("namesakes.filter(db, !(db in passing) && (%s))", e.awaits("db"))
	return let("namesakes", e.namesakes(), let("passing", passing, let("waiting", waiting, test)))
}

const byLongestPrefix = "passing.exists(db, waiting.all(other, size(other) < size(db)))"

func (e expressions) anyIsOpen() string {
	return e.listsAny(releasedList) + " ||\n  " + e.listsAny(skippedList)
}

// namesIn picks the names of this kind's databases from a padded list. test goes on with the entry e.
func (e expressions) namesIn(list, test string) string {
	return fmt.Sprintf("%s.split(',').map(e,\n  e.startsWith('%s')%s, e.split('/')[1])", list, string(e.ID("")), test)
}

func (e expressions) secretIsOpen() string {
	var named, common []string
	for _, pattern := range e.Operator.OwnSecrets {
		if strings.Contains(pattern, profile.NamePlaceholder) {
			named = append(named, pattern)
		} else {
			common = append(common, pattern)
		}
	}
	return let("isCredential", literal(e.Operator.CredentialKeys)+".exists(key, key in object.?data.orValue({}))",
		fmt.Sprintf(`passing.exists(db, %s) ||
(name in %s && (%s)) ||
(!isCredential && %s) ||
(size(waiting) == 0 && (%s ||
  (!%s &&
  !(isCredential && %s))))`, anyPattern("name == %s", named), literal(common), e.anyIsOpen(), byLongestPrefix,
			e.skipsUnseen(), isLabelled, e.listsAny(expectedList)))
}
