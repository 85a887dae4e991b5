package backup

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
)

func TestPruningKeepsTheNewestAndTheLastOfEachDay(t *testing.T) {
	const day = 24 * time.Hour
	g, dir, now := NewWithT(t), t.TempDir(), time.Date(2030, 1, 10, 12, 0, 0, 1500, time.UTC)
	series, old := Series{Directory: dir}, now.Add(-1000*day)
	kept := []string{
		filepath.Join(dir, "stores.age"),
		filepath.Join(dir, old.Format(timeInName)+".age"),
		Series{Directory: dir, Incomplete: true}.File(old),
		Series{Directory: dir, Scope: Scope{Namespace: "shop"}}.File(old),
	}
	for _, ago := range []time.Duration{-day, 0, time.Hour, 2 * time.Hour, day, 400 * day} {
		kept = append(kept, series.File(now.Add(-ago)))
	}
	files := kept
	for _, ago := range []time.Duration{3 * time.Hour, day + time.Hour, 401 * day} {
		files = append(files, series.File(now.Add(-ago)))
	}
	for _, file := range files {
		g.Expect(os.WriteFile(file, nil, 0o600)).To(Succeed())
	}
	g.Expect(series.Prune(now, 3)).To(Succeed())
	g.Expect(must.Get(filepath.Glob(filepath.Join(dir, "*")))).To(ConsistOf(kept))
}
