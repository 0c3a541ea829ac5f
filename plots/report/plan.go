package report

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/plots"
	"github.com/ttlsim/ttlsim/plots/human"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/sizing"
)

// Plan reports on the size that a server needs, on one page.
func Plan(p *sizing.Plan) *Report {
	r := planReport{p, &Report{Title: plots.PlanSubtitle(p), Figures: []plots.Figure{plots.Plan(p)}, OneSheet: true}}
	if p.Unknown != "" {
		r.Answer = []string{unknownMemory(p.Unknown)}
	}
	r.say("To last %s with %s to spare, %s needs %s.", human.Seconds(p.Horizon.Seconds()), human.Percent(p.Headroom), r.subject(), sizeText(p.Size))
	r.answer()
	r.say("At its fullest it holds %s of live data and %s of dead, with %s of tables and buffers. The rest is room for error, for growth of the tables and for the process itself.",
		human.Bytes(p.Sum.Live), human.Bytes(p.Sum.Dead), human.Bytes(p.Sum.Tables+p.Sum.Buffers))
	if p.Unknown == "" {
		r.advise("To run it as it is, set the limit:", fmt.Sprintf("CONFIG SET maxmemory %.0fmb", math.Ceil(p.MaxMemoryBytes/(1<<20))))
	}
	if s := p.Today.Settling; s.Outcome == sim.NeverSettles {
		r.say("It will not stop there: %q keeps growing, so a longer horizon needs more.", s.Grows)
	}
	r.sayFull()
	r.sayRemedy()
	r.sayShards()
	r.Tables = []Table{r.sumTable()}
	r.Assumptions, _ = provenance(p.Today)
	r.noteMethod()
	if r.noteCaveat(p.Scenario); p.Cluster != nil {
		r.inCluster()
	}
	return r.Report
}

type planReport struct {
	*sizing.Plan
	*Report
}

func (r planReport) subject() string {
	if r.Cluster != nil {
		return "it"
	}
	if r.Plan.Scenario.Shards > 1 {
		return "each shard"
	}
	return "the server"
}

func sizeText(s sizing.Size) string {
	if math.IsNaN(s.ContainerBytes) {
		return "maxmemory " + human.Bytes(s.MaxMemoryBytes) + ", in a container whose size is unknown because the allocator is not jemalloc"
	}
	return fmt.Sprintf("maxmemory %s in a container of %s", human.Bytes(s.MaxMemoryBytes), human.Bytes(s.ContainerBytes))
}

func (r planReport) sayFull() {
	limit, full := r.Plan.Scenario.MaxMemoryAt(min(r.Full.Soonest, r.Horizon.Seconds())), r.Full
	present := "Today's maxmemory of " + human.Bytes(limit)
	switch {
	case limit == 0:
		r.say("It has no maxmemory today, so only the machine limits it.")
		return
	case full.Likely < 1:
		r.say("%s is reached already.", present)
	case math.IsInf(full.Soonest, 1):
		r.say("%s holds for all of that time.", present)
	case math.IsInf(full.Likely, 1):
		r.say("%s should hold, but within the margin of error it could be reached after %s.", present, human.Seconds(full.Soonest))
	case math.IsInf(full.Latest, 1):
		r.say("%s is reached after about %s: perhaps after %s, and perhaps not within the horizon.", present, human.Seconds(full.Likely), human.Seconds(full.Soonest))
	default:
		r.say("%s is reached after about %s (%s to %s).", present, human.Seconds(full.Likely), human.Seconds(full.Soonest), human.Seconds(full.Latest))
	}
	switch more := r.MoreTraffic; {
	case math.IsInf(more, 1):
		r.say("More traffic alone would not fill it today.")
	case more >= 3:
		r.say("Today it would take %.0f times the traffic before it filled.", more)
	case more > 1:
		r.say("Today it would take %s more traffic before it filled.", human.Percent(more-1))
	case full.Likely >= 1:
		r.say("Today's traffic is enough to fill it, with no growth at all.")
	}
	if r.AtTheLimitBytes > 0 {
		r.say("Those sizes are for evicting nothing. If it is a cache that is meant to evict, it can keep today's limit in a container of %s.", human.Bytes(r.AtTheLimitBytes))
	}
}

func (r planReport) sayRemedy() {
	best := r.Remedy
	if best == nil {
		r.say("No remedy that was tried saves as much as 5%%.")
		return
	}
	r.say("The best remedy is %s. Once that has taken effect, it needs %s, which saves %s.", best.Name, sizeText(best.Size), human.Bytes(best.SavedBytes))
	r.advise("To apply the remedy:", best.Lines()...)
}

func (r planReport) sayShards() {
	node := human.Bytes(float64(r.NodeBytes))
	switch {
	case r.NodeBytes == 0:
	case r.Shards == 0:
		r.say("No number of shards fits on nodes of %s, as each has its own buffers and process.", node)
	case math.IsNaN(r.ContainerBytes):
		r.say("On nodes of %s it takes at least %s, counting maxmemory alone.", node, human.Plural(float64(r.Shards), "shard"))
	default:
		r.say("On nodes of %s it takes %s, if the keys spread evenly. Replicas come on top.", node, human.Plural(float64(r.Shards), "shard"))
	}
}

type planLine struct {
	field, name string
	of          func(sizing.Size) float64
}

var planLines = []planLine{
	{"live", "Live data", func(s sizing.Size) float64 { return s.Sum.Live }},
	{"dead", "Dead data", func(s sizing.Size) float64 { return s.Sum.Dead }},
	{"tables", "Tables", func(s sizing.Size) float64 { return s.Sum.Tables }},
	{"tables_doubling", "Their next doubling", func(s sizing.Size) float64 { return s.Sum.Doubling }},
	{"buffers", "Buffers and the empty server", func(s sizing.Size) float64 { return s.Sum.Buffers }},
	{"margin_of_error", "Margin of error", func(s sizing.Size) float64 { return s.Sum.Margin }},
	{"headroom", "Headroom", func(s sizing.Size) float64 { return s.MaxMemoryBytes - s.Sum.Used() }},
	{"maxmemory", "= maxmemory", func(s sizing.Size) float64 { return s.MaxMemoryBytes }},
	{"fragmentation", "Fragmentation", func(s sizing.Size) float64 { return s.Sum.Fragmentation }},
	{"process", "The program and its allocator", func(s sizing.Size) float64 { return s.Sum.Process }},
	{"fork", "Pages copied in a fork", func(s sizing.Size) float64 { return s.Sum.Fork }},
	{"process_headroom", "Headroom on those", func(s sizing.Size) float64 {
		return max(s.ContainerBytes-s.ReserveBytes-s.MaxMemoryBytes-s.Sum.Footprint()+s.Sum.Used(), 0)
	}},
	{"reserve", "The rest of the provider's reserve", func(s sizing.Size) float64 { return s.ReserveBytes }},
	{"container", "= container", func(s sizing.Size) float64 { return s.ContainerBytes }},
}

func (r planReport) sumTable() Table {
	t := Table{Title: "The sum at its largest, after " + human.Seconds(r.Sum.TimeS), Header: []string{"", "as it is"}}
	sizes := []sizing.Size{r.Size}
	if r.Remedy != nil {
		t.Header, sizes = append(t.Header, "with the remedy"), append(sizes, r.Remedy.Size)
	}
	for _, line := range planLines {
		row := []string{line.name}
		for _, size := range sizes {
			if bytes := line.of(size); math.IsNaN(bytes) {
				row = append(row, "unknown")
			} else {
				row = append(row, human.Bytes(bytes))
			}
		}
		if line.field != "reserve" || r.ReserveBytes > 0 {
			t.Rows = append(t.Rows, row)
		}
	}
	return t
}

func (r planReport) noteMethod() {
	s, run := r.Plan.Scenario, r.Today.Scenario.Duration
	if run < s.Duration {
		r.Assumptions = append(r.Assumptions, fmt.Sprintf("The first %s are simulated. From there, live data follows the scenario's rates and TTLs, and the rest grows in step with it.", human.Seconds(run.Seconds())))
	}
	if proof := s.Origin.Proof; proof.Over > 0 {
		r.Assumptions = append(r.Assumptions, fmt.Sprintf("The margin of error is that of a forecast of the history's last %s, which was mostly within %s.", human.Seconds(proof.Over.Seconds()), human.Percent(proof.Error)))
	}
	if r.Sum.Fork == 0 {
		r.Assumptions = append(r.Assumptions, fmt.Sprintf(`The server never forks. If it saves snapshots or has a replica, add --set "save=%s".`, config.UsualSave))
	}
}

// PlanCSV writes one row for each line of the sum.
func PlanCSV(p *sizing.Plan) func(io.Writer) error {
	rows := [][]string{strings.Fields("part bytes bytes_with_remedy")}
	for _, line := range planLines {
		row := []string{line.field, "", ""}
		if p.Unknown == "" {
			if row[1] = NumberCell(math.Round(line.of(p.Size))); p.Remedy != nil {
				row[2] = NumberCell(math.Round(line.of(p.Remedy.Size)))
			}
		}
		rows = append(rows, row)
	}
	return CSV(rows)
}

type sizeJSON struct {
	MaxMemory float64    `json:"maxmemory_bytes"`
	Container float64    `json:"container_bytes"`
	Sum       sizing.Sum `json:"sum"`
}

type remedyJSON struct {
	Name  string   `json:"name"`
	Set   []string `json:"set"`
	Do    []string `json:"do"`
	Saved float64  `json:"saved_bytes"`
	sizeJSON
}

type answerJSON struct {
	sizeJSON
	Full        float64          `json:"full_after_s"`
	Soonest     float64          `json:"full_after_s_low"`
	Latest      float64          `json:"full_after_s_high"`
	MoreTraffic float64          `json:"traffic_factor_to_fill"`
	AtTheLimit  float64          `json:"container_bytes_at_the_limit,omitzero"`
	Shards      int              `json:"shards,omitzero"`
	Remedy      *remedyJSON      `json:"remedy"`
	Cluster     *clusterPlanJSON `json:"cluster,omitempty"`
}

type clusterPlanJSON struct {
	Worst     string              `json:"worst_shard"`
	MaxMemory float64             `json:"maxmemory_bytes"`
	Container float64             `json:"container_bytes"`
	Shards    map[string]sizeJSON `json:"shards"`
}

// PlanJSON writes the plan. If it rests on something unknown, its figures stand apart, so that nothing takes them for an answer.
func PlanJSON(p *sizing.Plan, stamp Stamp) func(io.Writer) error {
	answer := answerJSON{sizeJSON{p.MaxMemoryBytes, p.ContainerBytes, p.Sum}, p.Full.Likely, p.Full.Soonest, p.Full.Latest, p.MoreTraffic, p.AtTheLimitBytes, p.Shards, nil, nil}
	if p.Cluster != nil {
		c := &clusterPlanJSON{Worst: p.Scenario.Source.Name, Shards: map[string]sizeJSON{}}
		for _, s := range p.Cluster {
			c.MaxMemory, c.Container, c.Shards[s.Name] = c.MaxMemory+s.MaxMemoryBytes, c.Container+s.ContainerBytes, sizeJSON{s.MaxMemoryBytes, s.ContainerBytes, s.Sum}
			if s.Full.Likely < answer.Full {
				answer.Full, answer.Soonest, answer.Latest = s.Full.Likely, s.Full.Soonest, s.Full.Latest
			}
		}
		answer.Cluster = c
	}
	if r := p.Remedy; r != nil {
		answer.Remedy = &remedyJSON{r.Name, r.Set, r.Lines(), r.SavedBytes, sizeJSON{r.MaxMemoryBytes, r.ContainerBytes, r.Sum}}
	}
	type question struct {
		Stamp
		Server      string   `json:"server"`
		HorizonS    float64  `json:"horizon_s"`
		Headroom    float64  `json:"headroom"`
		Assumptions []string `json:"assumptions"`
	}
	asked := question{stamp, p.Scenario.Profile.Name, p.Horizon.Seconds(), p.Headroom, Plan(p).Assumptions}
	if p.Unknown == "" {
		return JSON(struct {
			question
			answerJSON
		}{asked, answer})
	}
	return JSON(struct {
		question
		MaxMemory *float64   `json:"maxmemory_bytes"`
		Container *float64   `json:"container_bytes"`
		Unknown   string     `json:"unknown"`
		IfRight   answerJSON `json:"if_the_scenario_is_right"`
	}{question: asked, Unknown: p.Unknown, IfRight: answer})
}
