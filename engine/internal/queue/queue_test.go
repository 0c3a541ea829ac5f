package queue

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestQueueYieldsLowestFirst(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var q Queue
	var held []int64
	for round := range 300 {
		spread := int64(1) << rng.IntN(62)
		for range rng.IntN(1 << rng.IntN(13)) {
			rank := rng.Int64N(spread) - spread/2*int64(round%2)
			q.Push(Item{Rank: rank})
			held = append(held, rank)
		}
		slices.SortFunc(held, cmp.Compare)
		if len(held) > 0 {
			limit, below := held[rng.IntN(len(held))], 0
			q.UpTo(limit, func(Item) bool { below++; return true })
			if want, _ := slices.BinarySearch(held, limit+1); below != want {
				t.Fatalf("round %d: %d entries up to %d, want %d", round, below, limit, want)
			}
		}
		for range rng.IntN(len(held) + 1) {
			if lowest, popped := q.Lowest(), q.Pop(); lowest != popped || popped.Rank != held[0] {
				t.Fatalf("round %d: lowest is %d and popped %d, want %d", round, lowest.Rank, popped.Rank, held[0])
			}
			held = held[1:]
		}
	}
}
