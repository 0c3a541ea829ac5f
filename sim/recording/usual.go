package recording

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/ttlsim/ttlsim/sim"
)

// UsualError returns the error in used_memory, by the same rule, of the usual estimate: write rate
// x TTL x size, plus what was loaded. That is, memory if keys left at their deadlines. It is given
// the benefit of exact sizes and overhead, so its only fault is to leave out the dead.
func UsualError(result *sim.Result, recordings []*Recording) float64 {
	estimate := make([]float64, len(result.Samples.Mean))
	for i, s := range result.Samples.Mean {
		estimate[i] = s.UsedMemory - s.DeadBytes
	}
	real := columns(recordings, "used_memory")
	if real == nil {
		return 0
	}
	worst, largest, estimated := 0.0, 0.0, windowMeans([][]float64{estimate})
	for w, runs := range windowMeans(real) {
		mean := stat.Mean(runs, nil)
		worst, largest = max(worst, math.Abs(mean-estimated[w][0])), max(largest, mean)
	}
	return worst / max(largest, 1)
}
