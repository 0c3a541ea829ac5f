package survey

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/rdb"
)

// An info is one INFO output.
type info struct {
	name    string
	texts   map[string]string
	numbers map[string]float64
	dbs     map[int]keyspace
}

type keyspace struct{ keys, expires, avgTTLMillis float64 }

// Only these fields are read, so nothing else in a paste can reach a result.
var (
	infoTexts   = strings.Fields("redis_version valkey_version run_id role redis_mode server_mode mem_allocator maxmemory_policy")
	infoNumbers = strings.Fields(`server_time_usec uptime_in_seconds hz configured_hz connected_clients used_memory maxmemory
		total_commands_processed expired_keys expired_stale_perc evicted_keys keyspace_hits keyspace_misses
		connected_slaves repl_backlog_size cluster_enabled`)
	// A field may follow a prompt or a log's prefix, and may be quoted.
	infoField    = regexp.MustCompile(`(?:^|[^\w-])(` + strings.Join(slices.Concat(infoTexts, infoNumbers), "|") + `|db\d{1,4}|cmdstat_[\w|-]+)["']?\s*:\s*(.*)`)
	spacedNumber = regexp.MustCompile(`^\S+\s+\d`)
	dbField      = regexp.MustCompile(`\b(keys|expires|avg_ttl)["']?\s*[=:]\s*([^\s,}]*)(,\d)?`)
)

// infoLine returns the field on a line, if it has one. Lines are in lower case.
func infoLine(line string) (name, value string) {
	if m := infoField.FindStringSubmatch(line); m != nil {
		return m[1], strings.Trim(m[2], ` "',;`+"\t`")
	}
	return "", ""
}

// isInfo reports whether a line has a field that no configuration file would.
func isInfo(line string) bool {
	name, value := infoLine(line)
	_, setting := config.Find(strings.ReplaceAll(name, "_", "-"))
	return name != "" && !setting && name != "role" && (!strings.HasPrefix(name, "db") || strings.Contains(value, "keys"))
}

// readInfo returns each INFO in a paste. A field that comes again starts another.
func readInfo(name string, lines []string) ([]*info, error) {
	var all []*info
	var seen map[string]bool
	for number, line := range lines {
		// A log may hold the whole reply on one line, with its line ends escaped.
		for part := range strings.SplitSeq(strings.ReplaceAll(line, `\r`, ""), `\n`) {
			field, value := infoLine(part)
			if value == "" {
				continue
			}
			if seen == nil || seen[field] {
				all, seen = append(all, &info{name, map[string]string{}, map[string]float64{}, map[int]keyspace{}}), map[string]bool{}
			}
			seen[field] = true
			if !all[len(all)-1].set(field, value) {
				return nil, model.Errorf(fmt.Sprintf("%s:%d", name, number+1), "%s is not as INFO prints it; paste it again, with plain numbers", field)
			}
		}
	}
	return all, nil
}

func infoNumber(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && n >= 0 && n < 1e17
}

func (in *info) set(field, value string) (ok bool) {
	switch number, isDB := strings.CutPrefix(field, "db"); {
	case strings.HasPrefix(field, "cmdstat_"):
		in.numbers["commands"]++
	case isDB:
		var k keyspace
		parts := dbField.FindAllStringSubmatch(value, -1)
		for _, m := range parts {
			to := map[string]*float64{"keys": &k.keys, "expires": &k.expires, "avg_ttl": &k.avgTTLMillis}[m[1]]
			if *to, ok = infoNumber(m[2]); !ok || m[3] != "" {
				return false
			}
		}
		db, _ := strconv.Atoi(number)
		in.dbs[db] = k
		return len(parts) >= 2 && k.expires <= k.keys && k.keys <= model.MaxKeys && db <= rdb.MaxDB
	case slices.Contains(infoTexts, field):
		in.texts[field] = strings.Fields(value)[0]
	default:
		in.numbers[field], ok = infoNumber(strings.Fields(value)[0])
		return ok && !spacedNumber.MatchString(value)
	}
	return true
}

var releaseNumber = regexp.MustCompile(`^\d{1,2}\.\d{1,2}(\.\d{1,3})?`)

// server returns the release, or "". Valkey gives a Redis version too.
func (in *info) server() string {
	for _, product := range []string{"valkey", "redis"} {
		if version := releaseNumber.FindString(in.texts[product+"_version"]); version != "" {
			return product + "-" + version
		}
	}
	return ""
}

func (in *info) isReplica() bool { return in.texts["role"] == "slave" || in.texts["role"] == "replica" }

// clock returns a reading in seconds, of a clock that both INFOs have.
func (in *info) clock(other *info) (float64, bool) {
	if now := in.numbers["server_time_usec"]; now > 0 && other.numbers["server_time_usec"] > 0 {
		return now / 1e6, true
	}
	_, has := in.numbers["uptime_in_seconds"]
	_, otherHas := other.numbers["uptime_in_seconds"]
	return in.numbers["uptime_in_seconds"], has && otherHas
}

// Rates is what happened a second between two INFOs.
type Rates struct {
	Seconds  float64 `json:"over_s"`
	Commands float64 `json:"commands"`
	Reads    float64 `json:"reads"`
	Misses   float64 `json:"misses"`
	Expired  float64 `json:"expired_keys"`
	Evicted  float64 `json:"evicted_keys"`
	// NewKeys is keys with a TTL that were made, less those deleted. It is nil without the keyspace section.
	NewKeys *float64 `json:"new_keys_with_ttl"`
}

// ratesBetween returns the rates, or why there are none.
func ratesBetween(first, last *info) (*Rates, string) {
	from, _ := first.clock(last)
	to, timed := last.clock(first)
	restarted := false
	rate := func(field string) float64 {
		before, had := first.numbers[field]
		after, has := last.numbers[field]
		if !had || !has {
			return 0
		}
		restarted = restarted || after < before
		return (after - before) / (to - from)
	}
	r := &Rates{to - from, rate("total_commands_processed"), rate("keyspace_hits") + rate("keyspace_misses"), rate("keyspace_misses"), rate("expired_keys"), rate("evicted_keys"), nil}
	switch a, b := first.texts["run_id"], last.texts["run_id"]; {
	case !timed || to == from:
		return nil, "the INFO outputs do not show how far apart they were taken"
	case a != b && a != "" && b != "" || restarted:
		return nil, "the INFO outputs are of different servers, or of one that restarted or reset its counters"
	}
	if _, counted := first.numbers["expired_keys"]; counted && len(first.dbs) > 0 && len(last.dbs) > 0 && !last.isReplica() {
		r.NewKeys = new(max(0, (last.total().expires-first.total().expires)/r.Seconds+r.Expired+r.Evicted))
	}
	return r, ""
}

func (in *info) total() (total keyspace) {
	for _, db := range in.dbs {
		total.keys, total.expires = total.keys+db.keys, total.expires+db.expires
	}
	return total
}
