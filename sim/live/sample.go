package live

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ttlsim/ttlsim/engine"
)

var counters = []string{"expired_keys", "expired_subkeys", "evicted_keys", "rejected_writes", "keyspace_hits", "keyspace_misses", "expire_cycle_cpu_ms"}

// sample reads the row that is due at a time.
func (p *player) sample(due time.Duration, columns []string) ([]float64, error) {
	fields, err := p.primary.Fields(p.ctx)
	if err != nil {
		return nil, err
	}
	since := time.Since(p.start)
	if micros, err := strconv.ParseInt(fields["server_time_usec"], 10, 64); err == nil {
		since = time.Duration(micros-1000*p.start.UnixMilli()) * time.Microsecond
	}
	fields["expired_subkeys"] = cmp.Or(fields["expired_subkeys"], fields["expired_fields"])
	fields["expire_cycle_cpu_ms"] = fields["expire_cycle_cpu_milliseconds"]
	values := map[string]float64{
		"time_s": math.Round(100*since.Seconds()) / 100, "dbsize": keysIn(fields), "rejected_writes": float64(p.rejected),
	}
	if p.knowsDead {
		// A sample that falls on a cohort's very deadline is always a moment late, and must not see it dead.
		if since-due < tolerableLag {
			since = due
		}
		values["dead_keys"] = max(0, values["dbsize"]-p.liveKeys(p.zero+engine.Millis(since.Milliseconds())))
	}
	if p.replica != nil {
		mirrored, err := p.replica.Fields(p.ctx)
		if err != nil {
			return nil, err
		}
		values["replica_dbsize"], fields["replica_used_memory"] = keysIn(mirrored), mirrored["used_memory"]
	}
	for _, column := range columns {
		if n, err := strconv.ParseFloat(fields[column], 64); err == nil {
			values[column] = n
		}
	}
	if p.baseline == nil {
		p.baseline = map[string]float64{}
		for _, counter := range counters {
			// What loading cost still counts, but a warm-up does not.
			if p.scenario.SteadyStart || counter == "expire_cycle_cpu_ms" {
				p.baseline[counter] = values[counter]
			}
		}
	}
	row := make([]float64, len(columns))
	for i, column := range columns {
		n, known := values[column]
		if row[i] = n - p.baseline[column]; !known {
			row[i] = math.NaN()
		}
	}
	return row, nil
}

// keysIn adds up INFO's lines of the form db0:keys=1,...
func keysIn(fields map[string]string) float64 {
	total := 0.0
	for name, value := range fields {
		if rest, ok := strings.CutPrefix(value, "keys="); ok && strings.HasPrefix(name, "db") {
			count, _, _ := strings.Cut(rest, ",")
			n, _ := strconv.ParseFloat(count, 64)
			total += n
		}
	}
	return total
}

func (p *player) liveKeys(now engine.Millis) float64 {
	live := 0
	for i := range p.clients {
		for _, deadline := range p.clients[i].deadlines {
			if deadline >= now {
				live++
			}
		}
	}
	return float64(live)
}
