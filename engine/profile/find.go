package profile

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var serverName = regexp.MustCompile(`^(redis|valkey)?[-_ :]*v?(?:(\d{1,2})(?:\.(\d{1,2}))?(?:\.(?:\d+|x))?(?:-?rc\d+)?)?$`)

// Find returns the profile for a name such as "redis-7.4", "7.2.11" or "Valkey 9". A release that
// is not known gets the last one before it, and a note that says so.
func Find(name string) (p Profile, note string, err error) {
	m := serverName.FindStringSubmatch(strings.ToLower(strings.TrimSpace(name)))
	if m == nil || m[1]+m[2] == "" {
		return p, "", fmt.Errorf("unknown server %q; use one of %s", name, strings.Join(Names(), ", "))
	}
	product, version := cmp.Or(m[1], "redis"), m[2]+"."+cmp.Or(m[3], "0")
	if m[2] == "" {
		return map[string]Profile{"redis": redis88, "valkey": valkey91}[product], "", nil
	}
	known := maps.Clone(alike)
	for _, p := range slices.Concat(releases, between) {
		known[p.Name] = p
	}
	if p, ok := known[product+"-"+version]; ok {
		return p, "", nil
	}
	names := slices.DeleteFunc(slices.Collect(maps.Keys(known)), func(name string) bool { return !strings.HasPrefix(name, product) })
	slices.SortFunc(names, func(a, b string) int { return ordinal(a) - ordinal(b) })
	after, _ := slices.BinarySearchFunc(names, ordinal(version), func(name string, want int) int { return ordinal(name) - want })
	p = known[names[max(after-1, 0)]]
	return p, fmt.Sprintf("there is no profile for %s; using the nearest, %s", strings.TrimSpace(name), p.Name), nil
}

// ordinal puts versions, or the names that end in them, in order.
func ordinal(version string) int {
	major, minor, _ := strings.Cut(version[strings.LastIndex(version, "-")+1:], ".")
	a, _ := strconv.Atoi(major)
	b, _ := strconv.Atoi(minor)
	return 100*a + b
}

// Follows reports whether a release is one to move to from another: a later one of the same product,
// or Valkey from Redis.
func (p *Profile) Follows(other *Profile) bool {
	if p.Product != other.Product {
		return p.ForkedFrom != ""
	}
	return ordinal(p.Name) > ordinal(other.Name)
}
