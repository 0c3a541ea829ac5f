package model

import (
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/internal/yamldoc"
)

// A measure reads one value of a distribution, in its unit.
type measure func(entry) float64

func milliseconds(least time.Duration) measure {
	return func(e entry) float64 { return float64(e.duration(least, MaxTTL)) / float64(time.Millisecond) }
}

func sizeInBytes(e entry) float64 {
	return float64(within(e, parsed(e, config.ParseBytes), 0, MaxValueBytes, config.FormatBytes))
}

func (e entry) ttl() dist.Dist {
	return e.distribution(milliseconds(0), func(e entry) dist.Dist {
		switch strings.ToLower(e.Text) {
		case "none", "never":
			return dist.None
		case "0", "-1":
			e.fail("write none for no TTL, or a time of 1ms or more")
		}
		return dist.Fixed(milliseconds(time.Millisecond)(e))
	})
}

func (e entry) size() dist.Dist { return e.spread(sizeInBytes) }

func (e entry) time() dist.Dist { return e.spread(milliseconds(0)) }

// spread reads a distribution whose single values are read as its parameters are.
func (e entry) spread(value measure) dist.Dist {
	return e.distribution(value, func(e entry) dist.Dist { return dist.Fixed(value(e)) })
}

// distribution reads a fixed value or {kind: parameters}. Every kind is listed here.
func (e entry) distribution(value measure, fixed func(entry) dist.Dist) dist.Dist {
	if e.Kind == yaml.ScalarNode {
		return fixed(e)
	}
	var d dist.Dist = dist.Fixed(1)
	kinds := readers{
		"uniform": func(e entry) {
			if ends := e.Items; len(ends) == 2 {
				u := dist.Uniform{Low: value(e.child(e.name, ends[0])), High: value(e.child(e.name, ends[1]))}
				if d = u; u.Low <= u.High {
					return
				}
			}
			e.fail("give the two ends, lowest first, as in [5s, 15s] or [100, 2kb]")
		},
		"exponential": func(e entry) {
			mean := value(e)
			if d = (dist.Exponential{Mean: mean}); mean <= 0 {
				e.fail("the mean must be above 0")
			}
		},
		"lognormal": func(e entry) {
			var l dist.LogNormal
			e.read(readers{
				"median": func(e entry) { l.Median = value(e) },
				"p99":    func(e entry) { l.P99 = value(e) },
			}, "median", "p99")
			if d = l; l.Median <= 0 || l.P99 <= l.Median {
				e.fail("the median must be above 0, and p99 above the median")
			}
		},
		"mix": func(e entry) {
			d = e.mix(func(e entry) dist.Dist { return e.distribution(value, fixed) })
		},
	}
	if len(e.Fields) != 1 {
		e.fail("give a single value or one distribution (%s), as in {uniform: [low, high]}", strings.Join(kinds.names(), ", "))
	}
	e.read(kinds)
	if e.d.err != nil {
		return dist.Fixed(1)
	}
	return d
}

// mix reads {value: weight, ...} or [{weight: w, of: distribution}, ...].
func (e entry) mix(part func(entry) dist.Dist) dist.Dist {
	var mix dist.Mix
	total := 0.0
	add := func(of, weight entry) {
		w := within(weight, parsed(weight, func(text string) (float64, error) {
			return ParseNumber(strings.TrimSuffix(text, "%"))
		}), 0, 1e15, plain)
		if percent := strings.HasSuffix(weight.Text, "%"); percent {
			w /= 100
		}
		if d := part(of); w > 0 {
			mix, total = append(mix, dist.Part{Dist: d, Weight: w}), total+w
		}
	}
	if e.Kind == yaml.SequenceNode {
		for _, item := range e.list(maxMixParts) {
			item.read(readers{"weight": func(entry) {}, "of": func(entry) {}}, "weight", "of")
			if e.d.err == nil {
				add(item.child("of", item.Get("of")), item.child("weight", item.Get("weight")))
			}
		}
	} else {
		for _, f := range e.pairs("{5d: 97%, 20s: 3%}") {
			add(e.child(e.name, &yamldoc.Node{Kind: yaml.ScalarNode, Text: f.Name, Where: f.Where}), e.child(e.name, f.Value))
		}
	}
	if len(mix) == 0 || len(mix) > maxMixParts {
		e.fail("give 1 to %d values with a weight above 0, as in {5d: 97%%, 20s: 3%%}", maxMixParts)
		return dist.Fixed(1)
	}
	for i := range mix {
		mix[i].Weight /= total
	}
	if len(mix) == 1 {
		return mix[0].Dist
	}
	return mix
}
