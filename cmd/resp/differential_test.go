package resp

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/engine/command"
	"github.com/ttlsim/ttlsim/sim/live/livetest"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

var sequences = flag.Int("sequences", 100, "command sequences for each real server")

// TestRepliesAgreeWithRealServers sends seeded random commands, good and bad, to both. Active expiry
// is off, so what is dead stays until a command meets it.
func TestRepliesAgreeWithRealServers(t *testing.T) {
	for _, name := range []string{"redis-7.4", "redis-8.8", "valkey-9.1"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings := []string{"hash-max-listpack-entries 4", "set-max-listpack-entries 4", "set-max-intset-entries 3", "zset-max-listpack-entries 3"}
			real := dialRaw(t, "unix", livetest.Start(t, name, settings...).Socket)
			for seed, failures := 0, 0; seed < *sequences && (simtest.Lengthy || seed < *sequences/10) && failures < 12; seed++ {
				d := duel{real: real, ours: newCommands(name).Open(), exactErrors: name != "valkey-9.1"}
				prelude := append(strings.Split("RESET,DEBUG SET-ACTIVE-EXPIRE 0,FLUSHALL,CONFIG RESETSTAT", ","), "CONFIG SET "+strings.Join(settings, " "))
				if err := d.fight(prelude, generator{rand.New(rand.NewPCG(uint64(seed), 7))}); err != nil {
					t.Errorf("seed %d: %v", seed, err)
					failures++
				}
			}
		})
	}
}

type duel struct {
	real        *rawClient
	ours        *command.Session
	exactErrors bool
	history     [][]string
}

func (d *duel) both(words []string) (real, ours value) {
	e := d.ours.Engine()
	d.ours.Advance(max(0, time.Duration(time.Now().UnixNano())-e.Time()))
	reply := d.ours.Do(words)
	return d.real.do(words...), readValue(bufio.NewReader(strings.NewReader(string(appendReply(nil, &reply, d.ours.Protocol == 3)))))
}

func (d *duel) fight(prelude []string, g generator) error {
	if g.IntN(2) == 0 {
		prelude = append(prelude, "HELLO 3")
	}
	for _, line := range prelude {
		d.both(strings.Fields(line))
	}
	theme := g.theme()
	for range 150 {
		batch := [][]string{g.command(theme)}
		if g.IntN(40) == 0 {
			batch = [][]string{{"WATCH", g.word("k")}, batch[0], {"MULTI"}, g.command(transactable), g.command(transactable), {g.pick("EXEC EXEC EXEC DISCARD")}}
		}
		for _, words := range batch {
			if !d.exactErrors && slipsPastValkey(words) {
				continue
			}
			if err := d.exchange(words); err != nil {
				return err
			}
		}
	}
	return nil
}

// slipsPastValkey reports a misplaced FIELDS or a negative offset. Valkey 9.1 does not always notice
// them, and ttlsim answers as Redis does.
func slipsPastValkey(words []string) bool {
	if at := slices.Index(words, "LIMIT"); at > 0 && at+1 < len(words) && words[at+1][0] == '-' {
		return true
	}
	at := slices.Index(words, "FIELDS")
	return regexp.MustCompile(`(?i)^h.*(ttl|time|persist|getdel)`).MatchString(words[0]) && at != 2 || at == 1
}

var counterFields = regexp.MustCompile(`(?m)^(expired_(keys|subkeys|fields):\d+|db\d+:keys=\d+,expires=\d+)`)

func (d *duel) exchange(words []string) error {
	real, ours := d.both(words)
	d.history = append(d.history, words)
	name := strings.ToLower(words[0])
	if slices.ContainsFunc(words[1:], func(w string) bool { return w == "1" || w == "2" }) && regexp.MustCompile(`ex|set$`).MatchString(name) || name == "exec" {
		time.Sleep(4 * time.Millisecond) // past any TTL that short, on both
	}
	agree := d.same(real.normal(name), ours.normal(name), strings.Contains(name, "ttl") || strings.Contains(name, "expiretime"))
	if agree && !d.ours.InTransaction() {
		real, ours = d.both([]string{"INFO", "stats", "keyspace"})
		for _, v := range []*value{&real, &ours} {
			*v = value{text: strings.Join(slices.Sorted(slices.Values(counterFields.FindAllString(v.text, -1))), " ")}
		}
		agree = real.text == ours.text
	}
	if agree {
		return nil
	}
	related := slices.DeleteFunc(d.history, func(earlier []string) bool {
		return len(words) > 1 && !slices.ContainsFunc(earlier[1:], func(w string) bool { return w[0] == 'k' && slices.Contains(words, w) })
	})
	return fmt.Errorf("%q\n real %v\n ours %v\n after %v", words, real, ours, related[max(0, len(related)-7):])
}

func (d *duel) same(a, b value, timed bool) bool {
	switch {
	case a.kind != b.kind || len(a.items) != len(b.items):
		return false
	case a.kind == '-' && !d.exactErrors:
		return strings.Fields(a.text)[0] == strings.Fields(b.text)[0]
	case a.kind == ':' && timed:
		// The two clocks are read a moment apart. Codes such as -1 and -2 must still be exact.
		x, _ := strconv.ParseInt(a.text, 10, 64)
		y, _ := strconv.ParseInt(b.text, 10, 64)
		return x == y || min(x, y) > 0 && max(x-y, y-x) <= 1+min(x/1000, 200)
	}
	for i := range a.items {
		if !d.same(a.items[i], b.items[i], timed) {
			return false
		}
	}
	return a.text == b.text
}

// normal removes what is left to chance: the order of a hashtable, and which member is picked.
func (v value) normal(name string) value {
	byText := func(a, b value) int { return strings.Compare(a.String(), b.String()) }
	switch {
	case v.kind == '-':
	case strings.HasSuffix(name, "scan") && len(v.items) == 2:
		slices.SortFunc(v.items[1].items, byText)
	case name == "srandmember" || name == "hrandfield":
		v.text = ""
		clear(v.items)
	case slices.Contains(strings.Fields("keys smembers sinter sunion sdiff spop hkeys hvals hgetall"), name):
		slices.SortFunc(v.items, byText)
	}
	return v
}

// A value is a reply as it came over the wire.
type value struct {
	kind  byte
	text  string
	items []value
}

func (v value) String() string {
	if v.items != nil {
		return fmt.Sprintf("%c%v", v.kind, v.items)
	}
	return fmt.Sprintf("%c%s", v.kind, v.text)
}

func readValue(in *bufio.Reader) value {
	line, err := in.ReadString('\n')
	if err != nil {
		return value{kind: '!', text: "closed"}
	}
	v := value{kind: line[0], text: strings.TrimSuffix(line[1:], "\r\n")}
	n, _ := strconv.Atoi(v.text)
	switch {
	case (v.kind == '$' || v.kind == '=') && n >= 0:
		text := make([]byte, n+2)
		io.ReadFull(in, text)
		v.text = string(text[:n])
	case v.kind == '%':
		n *= 2
		fallthrough
	case v.kind == '*' || v.kind == '~':
		for range n {
			v.items = append(v.items, readValue(in))
		}
	}
	return v
}

type rawClient struct {
	net.Conn
	in *bufio.Reader
}

func dialRaw(t *testing.T, network, address string) *rawClient {
	conn, err := net.Dial(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return &rawClient{conn, bufio.NewReader(conn)}
}

func (c *rawClient) do(words ...string) value {
	request := appendNumber(nil, '*', int64(len(words)))
	for _, word := range words {
		request = appendBulk(request, '$', word)
	}
	c.Write(request)
	return readValue(c.in)
}
