package main

import (
	"fmt"
	"math"
	"slices"
)

type samples []float64

func (s *samples) add(value float64) { *s = append(*s, value) }

// quantile goes by the nearest rank.
func (s samples) quantile(q float64) float64 {
	return slices.Sorted(slices.Values(s))[max(int(math.Ceil(q*float64(len(s))))-1, 0)]
}

func (s samples) median() float64 { return s.quantile(0.5) }

// spread gives the median, the least and the most.
func (s samples) spread(decimals int) string {
	return fmt.Sprintf("%.*f (%.*f to %.*f)", decimals, s.median(), decimals, slices.Min(s), decimals, slices.Max(s))
}
