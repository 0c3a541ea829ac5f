package whatif

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/sim"
)

// A Remedy is a change that might help.
type Remedy struct {
	Name string
	Kind Kind
	Set  []string // the change to the scenario, as for --set
	Do   []string // and to the real system
}

// Kind is how much a remedy asks of its operator, least first.
type Kind uint8

const (
	Setting     Kind = iota // a line of redis.conf
	Sweeper                 // a client to run
	Application             // a change to the application that its users do not see
	Upgrade
	Behaviour // a change that they do
)

func (r Remedy) and(other Remedy) Remedy {
	if r.Name == "" || other.Name == "" {
		return Remedy{r.Name + other.Name, max(r.Kind, other.Kind), slices.Concat(r.Set, other.Set), slices.Concat(r.Do, other.Do)}
	}
	return Remedy{r.Name + " with " + other.Name, max(r.Kind, other.Kind), slices.Concat(r.Set, other.Set), slices.Concat(r.Do, other.Do)}
}

// A situation proposes remedies, given how things stand.
type situation struct{ *sim.Result }

func (s situation) remedies() []Remedy {
	return slices.Concat(
		[]Remedy{s.tuning(50, 0), s.tuning(100, 0), s.tuning(0, 5), s.tuning(0, 10), s.tuning(100, 10), s.separateDB()},
		s.sweepers(), s.ttls(), s.upgrades(), s.atTheLimit())
}

// setting returns no remedy if the server lacks the setting or already has that value.
func (s situation) setting(name, value string) Remedy {
	if setting, _ := config.Find(name); !setting.ExistsOn(&s.Scenario.Profile) || setting.Get(&s.Scenario.Config) == value {
		return Remedy{}
	}
	return Remedy{name + " " + value, Setting, []string{name + "=" + value}, []string{name + " " + value}}
}

// tuning raises hz and effort to at least these.
func (s situation) tuning(hz, effort int) Remedy {
	now := &s.Scenario.Config
	return s.setting("hz", strconv.Itoa(max(hz, now.Hz))).and(s.setting("active-expire-effort", strconv.Itoa(max(effort, now.Effort))))
}

// culprits returns the workloads that hold dead memory, most first.
func (s situation) culprits() []*model.Workload {
	var found []*model.Workload
	dead := map[*model.Workload]float64{}
	for i := range s.Scenario.Workloads {
		w := &s.Scenario.Workloads[i]
		for _, sample := range s.Samples.Mean {
			dead[w] = max(dead[w], sample.Workloads[i].DeadBytes, s.Summary.Mean.Peak.Workloads[i].DeadBytes)
		}
		if dead[w] > 0.05*s.Summary.Mean.PeakDeadBytes {
			found = append(found, w)
		}
	}
	slices.SortStableFunc(found, func(a, b *model.Workload) int { return cmp.Compare(dead[b], dead[a]) })
	return found[:min(len(found), 3)]
}

// separateDB moves the worst workload away from the longer-lived keys that hide it from the cycle.
func (s situation) separateDB() Remedy {
	workloads, free := s.Scenario.Workloads, 0
	for slices.ContainsFunc(workloads, func(w model.Workload) bool { return w.DB == free }) {
		free++
	}
	for _, w := range s.culprits() {
		shares := slices.ContainsFunc(workloads, func(other model.Workload) bool {
			withTTL, _, _ := dist.Finite(other.TTL)
			return other.Name != w.Name && other.DB == w.DB && withTTL > 0
		})
		if shares && free < s.Scenario.Config.Databases && !s.Scenario.Config.ClusterEnabled {
			return Remedy{
				fmt.Sprintf("a separate database for %s", w.Name), Application, []string{fmt.Sprintf("%s.db=%d", w.Name, free)},
				[]string{fmt.Sprintf("# in the clients that use %s keys", w.Name), fmt.Sprint("SELECT ", free)},
			}
		}
	}
	return Remedy{}
}

const maxScanKeysPerSecond = 500_000

// sweepers returns a SCAN at three paces, set against the cycle's own.
func (s situation) sweepers() []Remedy {
	var remedies []Remedy
	if len(s.Scenario.Scans) > 0 {
		remedies = append(remedies, Remedy{"no SCAN", Sweeper, []string{"scans=[]"}, []string{"# stop the client that calls SCAN"}})
	}
	culprits := s.culprits()
	if len(culprits) == 0 || s.KeyLatency.Lapsed() == 0 {
		return remedies
	}
	db, keys := culprits[0].DB, 0.0
	for i, w := range s.Scenario.Workloads {
		if w.DB == db {
			keys += s.Summary.Mean.Peak.Workloads[i].Keys
		}
	}
	sweep := max(1, 2*s.KeyLatency.P50.Seconds)
	for _, pace := range []struct {
		name   string
		sweeps float64
	}{{"fast", 1.0 / 8}, {"moderate", 1.0 / 2}, {"slow", 4}} {
		perSecond, count := min(keys/(sweep*pace.sweeps), maxScanKeysPerSecond), 1000.0
		if perSecond < 5000 {
			count = 100
		}
		calls, _ := strconv.ParseFloat(strconv.FormatFloat(perSecond/count, 'g', 1, 64), 64)
		remedies = append(remedies, Remedy{
			fmt.Sprintf("a %s SCAN (%.0f keys/s)", pace.name, calls*count), Sweeper,
			[]string{fmt.Sprintf("scans.%d={db: %d, calls: %g, count: %g}", len(s.Scenario.Scans), db, calls, count)},
			[]string{fmt.Sprintf("# in a loop on database %d, %g times a second", db, calls), fmt.Sprintf("SCAN <cursor> COUNT %g", count)},
		})
	}
	return remedies
}

var durationText = regexp.MustCompile(`(?i)(?:\b[\d.]+(?: ?(?:ms|[smhdw])[a-z]*(?: ?[\d.]+)?)+)`)

// ttls halves, and spreads, the TTLs of the workloads that hold the most.
func (s situation) ttls() []Remedy {
	largest := slices.MaxFunc(s.Summary.Mean.Peak.Workloads, func(a, b sim.Holding) int { return cmp.Compare(a.Bytes, b.Bytes) })
	workloads := s.culprits()
	if w := &s.Scenario.Workloads[slices.Index(s.Scenario.WorkloadNames(), largest.Name)]; !slices.Contains(workloads, w) {
		workloads = append(workloads, w)
	}
	var remedies []Remedy
	for _, w := range workloads {
		field, ttl := "ttl", w.TTL
		if w.HasMemberTTL() {
			field, ttl = "member-ttl", w.MemberTTL
		}
		written := s.Scenario.Source.Get(w.Name + "." + field)
		halved := durationText.ReplaceAllStringFunc(written, func(text string) string {
			d, _ := config.ParseDuration(text)
			return model.FormatDuration(max(d/2, time.Millisecond).Truncate(time.Millisecond))
		})
		if halved != written {
			remedies = append(remedies, Remedy{
				"half the TTL for " + w.Name, Behaviour, []string{w.Name + "." + field + "=" + halved},
				[]string{fmt.Sprintf("# in the clients that write %s keys: a TTL of %s, not %s", w.Name, halved, written)},
			})
		}
		if share, mean, _ := dist.Finite(ttl); share > 0 && w.Jitter == 0 && slices.Contains(s.culprits(), w) {
			spread := max(time.Duration(math.Round(mean/10_000))*time.Second, w.Align/10, time.Second)
			jitter := model.FormatDuration(spread)
			remedies = append(remedies, Remedy{
				"jitter for " + w.Name, Behaviour, []string{w.Name + ".jitter=" + jitter},
				[]string{fmt.Sprintf("# in the clients that write %s keys: add a random 0 to %s to each deadline", w.Name, jitter)},
			})
		}
	}
	return remedies
}

// upgrades returns the newest releases, where they are newer.
func (s situation) upgrades() []Remedy {
	names := profile.Names()
	later := names[max(slices.Index(names, s.Scenario.Profile.Name)+1, len(names)-3):]
	var remedies []Remedy
	for _, name := range later {
		remedies = append(remedies, Remedy{name, Upgrade, []string{"server=" + name}, []string{"# move to " + name}})
	}
	return remedies
}

func (s situation) atTheLimit() []Remedy {
	var remedies []Remedy
	if s.Limit != nil {
		// It takes the dead first. But where nothing was evicted before, it may go on to the live.
		policy := s.setting("maxmemory-policy", "volatile-ttl")
		if s.Scenario.Config.Policy.Victim == config.NoVictim {
			policy.Kind = Behaviour
		}
		remedies = append(remedies, policy)
	}
	if s.Scenario.HasMembers() {
		remedies = append(remedies, s.setting("lazyfree-lazy-expire", "yes"))
	}
	return remedies
}
