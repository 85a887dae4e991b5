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

// namesakes returns CEL for the names of all databases whose prefix the object's name has. To work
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
	passes := func(name string) string { return fmt.Sprintf("(%s ||\n  !(%s))", e.opens(name), e.gates(name)) }
	instance := label(e.Operator.NameLabel)
	byLabels := fmt.Sprintf("%s == '%s' &&\n  %s != '' ? %s :\n",
		label(profile.ManagedByLabel), e.Operator.ManagedBy, instance, let("db", instance, passes("db")))
	if !forSecrets {
		return let("name", objectName, byLabels+e.amongNamesakes(
			fmt.Sprintf("%s ||\n(size(waiting) == 0 && (!%s ||\n  %s))", byLongestPrefix, isLabelled, e.anyIsOpen())))
	}
	readers := e.namesIn(withGroups(padded(uncoveredAnnotation), e.Profile), " && e.endsWith('/' + name)")
	return let("name", objectName, let("readers", readers, fmt.Sprintf(
		"size(readers) > 0 ? readers.exists(db, %s) :\n%s%s",
		passes("db"), byLabels, e.amongNamesakes(e.secretIsOpen()))))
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
	skipsUnseen := fmt.Sprintf("%s.exists(db,\n  !(%s) &&\n  !(%s))",
		e.namesIn(skippedList, ""), e.lists(heldList, "db"), e.lists(releasedList, "db"))
	return let("isCredential", literal(e.Operator.CredentialKeys)+".exists(key, key in object.?data.orValue({}))",
		fmt.Sprintf(`passing.exists(db, %s) ||
(name in %s && (%s)) ||
(!isCredential && %s) ||
(size(waiting) == 0 && (%s ||
  (!%s &&
  !(isCredential && %s))))`, anyPattern("name == %s", named), literal(common), e.anyIsOpen(), byLongestPrefix,
			skipsUnseen, isLabelled, e.listsAny(expectedList)))
}
