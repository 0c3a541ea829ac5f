package scale

import (
	"math"
	"time"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/theory"
)

// An Outlook is where a scenario's memory is heading, roughly and without running it.
type Outlook struct {
	// Needs is how long it takes to get there: for live data to find its level, and then the dead.
	Needs time.Duration
	// Grows names a workload that piles up with no limit to stop it, if there is one. Needs is then
	// the time in which memory doubles.
	Grows string
	// Piling is the numbers of all the workloads that pile up, whether or not a limit stops them.
	Piling []int
}

// OutlookOf returns a scenario's outlook. Keys that are only left over, with no writes, are taken to stay.
func OutlookOf(s *model.Scenario) (o Outlook) {
	const matters = 0.02 // of all memory
	last := s.Phases()[len(s.Phases())-1]
	held, inflow, piling := float64(s.Profile.StartupBytes), 0.0, 0.0
	for i := range s.Workloads {
		held += float64(s.Workloads[i].Preload) * ServerBytes(s.Workloads[i].AsPreloaded())
	}
	seconds, fastest, period := 0.0, 0.0, 0.0
	for i := range last.Workloads {
		w := &last.Workloads[i]
		if w.Pace.Stop < model.Forever || w.Replay != nil {
			continue
		}
		each := ServerBytes(w)
		period = max(period, w.Pace.Table.Period.Seconds())
		keys, newKeys := level(w)
		if inflow += newKeys * each; w.PilesUp() || w.Pace.Grows() && newKeys > 0 {
			o.Piling = append(o.Piling, i)
			gain := newKeys*each + w.MemberWrites*MemberBytes(w)
			if piling += gain; gain > fastest {
				fastest, o.Grows = gain, w.Name
			}
			continue
		}
		moved := w.DB != w.AsPreloaded().DB
		if off := math.Abs(keys*each - float64(w.Preload)*ServerBytes(w.AsPreloaded())); newKeys > 0 && !s.SteadyStart && (off > matters*held || moved || w.Align > 0) {
			seconds = max(seconds, lifetime(w, keys/newKeys), lifetime(w.AsPreloaded(), 0)*float64(min(w.Preload, 1)))
		}
	}
	switch limit := float64(last.Config.MaxMemoryBytes); {
	case limit > 0 && piling > 0:
		o.Grows, seconds = "", max(limit-held, 0)/piling+min(limit/inflow, 600)
	case limit > 0 && inflow > 0:
		seconds = min(seconds, 3*limit/inflow)
	case piling > 0:
		seconds = held / piling
	}
	sweep := 0.0
	for _, db := range estimate(s).dbs {
		if db.lapsing > 0 {
			sweep = max(sweep, db.sweep)
		}
	}
	o.Needs = last.From + time.Duration(min(max(seconds+2*sweep, 2*period), model.MaxDuration.Seconds()/2)*float64(time.Second))
	return o
}

// MemberBytes returns about what one of a workload's members takes on the server.
func MemberBytes(w *model.Workload) float64 {
	bytes := 8 + float64(w.Member.Len(4)) + dist.Mean(w.Value)
	if w.MemberSizes != nil {
		bytes += dist.Mean(w.MemberSizes)
	}
	return bytes
}

// ServerBytes returns about what one of a workload's keys takes on the server.
func ServerBytes(w *model.Workload) float64 {
	key := 64 + float64(w.Key.Len(6))
	if w.Type == profile.String {
		return key + dist.Mean(w.Value)
	}
	return key + float64(w.Members)*MemberBytes(w)
}

// level returns how many live keys a workload's traffic keeps up, and how many it makes a second.
func level(w *model.Workload) (keys, newKeys float64) {
	ttl := dist.Mean(w.TTL)/1000 + (w.Jitter+w.Align).Seconds()/2
	if w.Keys > 0 {
		writes := w.Writes
		if w.Fill {
			writes += w.Reads
		}
		if writes == 0 {
			return float64(w.Preload), 0
		}
		renewed := w.Sliding || w.Writes > 0
		cache := theory.NewCache(float64(w.Keys), w.Zipf, writes, ttl, renewed)
		if renewed {
			cache.TTL = math.Inf(1)
		}
		keys, newKeys = cache.Held(min(ttl, 1e12))
		return keys, max(newKeys, 1e-9)
	}
	life := 0.0
	if w.Sliding && w.Visits.Reads > 0 {
		life += w.Visits.Reads * dist.MeanUpTo(w.Visits.Gap, 1000*ttl) / 1000
	}
	if w.Deleted.Share > 0 {
		life += w.Deleted.Share * dist.MeanUpTo(w.Deleted.After, 1000*ttl) / 1000
	}
	if w.Deleted.Share < 1 {
		life += (1 - w.Deleted.Share) * ttl
	}
	if w.Writes == 0 {
		return 0, 0
	}
	return w.Writes * life, w.Writes
}

// lifetime returns the seconds after which nearly all of a workload's keys have been replaced. Without
// a TTL that is a few times their mean life.
func lifetime(w *model.Workload, mean float64) float64 {
	longest := dist.Tabulate(w.TTL).Quantile(0.99) / 1000
	if math.IsInf(longest, 1) {
		return min(3*mean, model.Day.Seconds())
	}
	if w.Visits.Reads > 0 {
		longest += 3 * w.Visits.Reads * dist.Mean(w.Visits.Gap) / 1000
	}
	return longest + (w.Jitter + 2*w.Align).Seconds()
}
