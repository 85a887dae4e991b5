package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
)

const pollInterval = 500 * time.Millisecond

// Follow shows each change until everything is ready and released, and returns the
// last report. Things may arrive in any order, so it also waits for what does not exist yet and
// for an API server that does not answer. It gives up when a set is stalled or access is denied.
func (q *Query) Follow(ctx context.Context, show func(line string)) (*Report, error) {
	var last *Report
	shown := sets.New[string]()
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		report, err := q.Read(ctx)
		if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || ctx.Err() != nil {
			last = cmp.Or(report, last)
			return false, err
		}
		lines := progressLines(report, err)
		for _, line := range lines {
			if !shown.Has(line) {
				show(line)
			}
		}
		shown = sets.New(lines...)
		if err != nil {
			return false, nil //nolint:nilerr // It was shown, and may pass.
		}
		last = report
		return report.finished()
	})
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = errors.New("not everything was ready and released before the timeout")
	}
	return last, err
}

func (r *Report) finished() (bool, error) {
	if at := slices.IndexFunc(r.Items, func(i item) bool { return i.Verdict == stalled }); at >= 0 {
		i := r.Items[at]
		return false, fmt.Errorf("%sSecretSet %s is stalled, and waiting will not help", r.prefix(i), i.Set)
	}
	return len(r.Items) > 0 && !slices.ContainsFunc(r.Items, func(i item) bool { return !i.done() }), nil
}

func progressLines(report *Report, err error) []string {
	switch {
	case err != nil:
		return []string{"waiting: " + err.Error()}
	case len(report.Items) == 0:
		return []string{"waiting: " + report.emptyText()}
	}
	var lines []string
	for _, i := range report.Items {
		for _, secret := range i.Secrets {
			lines = append(lines, cmp.Or(secret.Message, "Secret "+i.Namespace+"/"+secret.Name+" is ready"))
		}
		lines = append(append(lines, report.prefix(i)+i.headline()), i.obstacles()...)
	}
	return lines
}
