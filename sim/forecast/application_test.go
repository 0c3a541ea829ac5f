package forecast_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

// An application is made up from a seed. It shares no code with the simulator's traffic, and has
// habits that no scenario describes exactly.
type application struct {
	server   string
	settings []string
	parts    []*part
	// room, if not 0, sets maxmemory to that many times what is in use when the first INFO is taken.
	room float64

	rng     *rand.Rand
	step    int
	agenda  map[int][]func()
	pipe    redis.Pipeliner
	then    []func() // to do once the replies are in
	db      int
	refused int // writes
}

// A part is one use of the server, with keys that start with its name.
type part struct {
	name      string
	db        int
	ttl       time.Duration // 0 for none
	jitter    time.Duration
	bytes     int
	stored    int // before the traffic begins
	store     func(n int)
	perSecond float64
	arrive    func()
}

const tick = 20 * time.Millisecond

func (a *application) between(low, high float64) float64 {
	return low * math.Pow(high/low, a.rng.Float64())
}

func (a *application) seconds(low, high float64) time.Duration {
	return time.Duration(math.Round(a.between(low, high))) * time.Second
}

func (a *application) after(seconds float64, do func()) {
	at := a.step + 1 + int(seconds/tick.Seconds())
	a.agenda[at] = append(a.agenda[at], do)
}

func (a *application) do(p *part, words ...any) *redis.Cmd {
	if p.db != a.db {
		a.db = p.db
		a.pipe.Do(context.Background(), "SELECT", p.db)
	}
	return a.pipe.Do(context.Background(), words...)
}

func (a *application) newName(p *part) string {
	return fmt.Sprintf("%s:%012x", p.name, a.rng.Int64N(1<<48))
}

func (a *application) value(p *part) string {
	return strings.Repeat("x", int(float64(p.bytes)*(0.5+a.rng.Float64()*a.rng.Float64()*2)))
}

func (a *application) lifetime(p *part) int64 {
	return (p.ttl + time.Duration(a.rng.Float64()*float64(p.jitter))).Milliseconds()
}

func (a *application) set(p *part, name string) {
	if p.ttl == 0 {
		a.do(p, "SET", name, a.value(p))
	} else {
		a.do(p, "SET", name, a.value(p), "PX", a.lifetime(p))
	}
}

func (a *application) codes() *part {
	p := &part{name: "code", ttl: a.seconds(3, 20), bytes: int(a.between(300, 2000)), perSecond: a.between(100, 400)}
	if a.rng.IntN(3) == 0 {
		p.jitter = a.seconds(2, 8)
	}
	p.arrive = func() { a.set(p, a.newName(p)) }
	return p
}

func (a *application) tokens() *part {
	p, used, wait := &part{name: "token", ttl: a.seconds(12, 28), bytes: int(a.between(200, 1500)), perSecond: a.between(100, 300)}, a.between(0.4, 0.9), a.between(1, 4)
	p.arrive = func() {
		name := a.newName(p)
		if a.set(p, name); a.rng.Float64() < used {
			a.after(wait*math.Exp(0.6*a.rng.NormFloat64()), func() { a.do(p, "DEL", name) })
		}
	}
	return p
}

func (a *application) visitors() *part {
	p, stay, gap := &part{name: "session", ttl: a.seconds(12, 25), bytes: int(a.between(30, 400)), perSecond: a.between(30, 70)}, a.between(0.6, 0.8), a.between(0.8, 2)
	var request func(name string)
	request = func(name string) {
		if a.do(p, "PEXPIRE", name, a.lifetime(p)); a.rng.Float64() < stay {
			a.after(gap*(a.rng.ExpFloat64()+a.rng.ExpFloat64())/2, func() { a.do(p, "HGET", name, "user"); request(name) })
		}
	}
	p.arrive = func() {
		name := a.newName(p)
		a.do(p, "HSET", name, "user", a.rng.IntN(1e6), "cart", a.value(p), "seen", a.value(p))
		request(name)
	}
	return p
}

func (a *application) cache(ttl time.Duration) *part {
	p := &part{name: "page", ttl: ttl, bytes: int(a.between(600, 2000)), perSecond: a.between(400, 600)}
	pages, skew := a.between(20e3, 200e3), 1-a.between(0.6, 0.95)
	p.arrive = func() {
		name := fmt.Sprintf("page:%.0f", math.Pow(1+a.rng.Float64()*(math.Pow(pages, skew)-1), 1/skew))
		reply := a.do(p, "GET", name)
		a.then = append(a.then, func() {
			if reply.Err() == redis.Nil {
				a.set(p, name)
			}
		})
	}
	return p
}

func (a *application) jobs() *part {
	p := &part{name: "job", bytes: int(a.between(600, 3000)), stored: a.rng.IntN(3000), perSecond: a.between(15, 80)}
	p.arrive, p.store = func() { a.set(p, a.newName(p)) }, func(int) { a.set(p, a.newName(p)) }
	return p
}

func (a *application) quotas() *part {
	p, midnight := &part{name: "quota", stored: a.rng.IntN(8000), perSecond: a.between(20, 100)}, time.Now().Add(a.seconds(3600, 70_000)).Unix()
	p.arrive = func() {
		name := a.newName(p)
		a.do(p, "INCR", name)
		a.do(p, "EXPIREAT", name, midnight)
	}
	p.store = func(int) { p.arrive() }
	return p
}

func (a *application) catalogue() *part {
	p, kind := &part{name: "product", bytes: int(a.between(20, 200)), stored: int(a.between(2000, 8000))}, a.rng.IntN(3)
	p.store = func(n int) {
		words := []any{[]string{"SADD", "RPUSH", "HSET"}[kind], fmt.Sprint("product:", n)}
		for range 2 * (1 + min(int(2/(a.rng.Float64()+0.004)), 400)) {
			words = append(words, fmt.Sprint("item-", a.rng.IntN(1e6)))
		}
		a.do(p, words...)
	}
	return p
}

func (a *application) logins() *part {
	p := &part{name: "login", ttl: 2 * time.Hour, jitter: 20 * time.Hour, bytes: int(a.between(80, 400)), stored: int(a.between(8000, 40_000))}
	p.store = func(int) { a.set(p, a.newName(p)) }
	return p
}

func makeUp(seed int) *application {
	a := &application{rng: rand.New(rand.NewPCG(uint64(seed), 13)), agenda: map[int][]func(){}}
	a.server = []string{"redis-6.2", "redis-7.0", "redis-7.2", "redis-7.4", "redis-8.8", "valkey-9.1"}[a.rng.IntN(6)]
	if seed%5 == 0 {
		a.parts, a.room = []*part{a.cache(time.Hour)}, 1.05
		a.settings = []string{"maxmemory-policy " + []string{"allkeys-lru", "allkeys-lfu", "volatile-lru"}[a.rng.IntN(3)]}
		return a
	}
	busy := []func() *part{a.codes, a.tokens, a.visitors, a.jobs, a.quotas, func() *part { return a.cache(a.seconds(8, 25)) }}
	for _, i := range a.rng.Perm(len(busy))[:2+a.rng.IntN(2)] {
		a.parts = append(a.parts, busy[i]())
	}
	for _, still := range []func() *part{a.catalogue, a.logins} {
		if a.rng.IntN(3) > 0 {
			a.parts = append(a.parts, still())
		}
	}
	if seed%5 == 1 { // it may run out
		a.room = a.between(1.3, 2)
	}
	return a
}

// advance queues one tick's requests.
func (a *application) advance() {
	for _, do := range a.agenda[a.step] {
		do()
	}
	delete(a.agenda, a.step)
	for _, p := range a.parts {
		for left := p.perSecond*tick.Seconds() - a.rng.ExpFloat64(); left > 0; left -= a.rng.ExpFloat64() {
			p.arrive()
		}
	}
	a.step++
}

// flush sends what is queued. Like most applications, it carries on if a write is refused.
func (a *application) flush() error {
	a.do(&part{}, "PING")
	commands, _ := a.pipe.Exec(context.Background())
	for _, c := range commands {
		if err := c.Err(); redis.IsOOMError(err) {
			a.refused++
		} else if err != nil && err != redis.Nil {
			return err
		}
	}
	then := a.then
	a.then = nil
	for _, do := range then {
		do()
	}
	return nil
}

var (
	inClients = regexp.MustCompile(`^# in the clients that (?:use|write) (\S+) keys(?:: a TTL of (\w+)|: add a random 0 to (\w+))?`)
	inALoop   = regexp.MustCompile(`^# in a loop on database (\d+), (\S+) times a second`)
)

// follow does what some lines of advice say.
func (a *application) follow(lines []string) error {
	var about *part
	for _, line := range lines {
		words := strings.Fields(line)
		if m := inClients.FindStringSubmatch(line); m != nil {
			i := slices.IndexFunc(a.parts, func(p *part) bool { return p.name == m[1] })
			if i < 0 {
				return fmt.Errorf("the application has no %s", m[1])
			}
			if about = a.parts[i]; m[2] != "" {
				about.ttl, about.jitter = simtest.Must(config.ParseDuration(m[2])), 0
			} else if m[3] != "" {
				about.jitter += simtest.Must(config.ParseDuration(m[3]))
			}
		} else if m := inALoop.FindStringSubmatch(line); m != nil {
			about = &part{db: simtest.Must(strconv.Atoi(m[1])), perSecond: simtest.Must(strconv.ParseFloat(m[2], 64))}
		} else if words[0] == "SELECT" {
			about.db = simtest.Must(strconv.Atoi(words[1]))
		} else if words[0] == "SCAN" {
			a.sweep(about, words[3])
		} else if words[0] == "CONFIG" {
			a.do(&part{}, words[0], words[1], words[2], words[3])
		} else if strings.HasPrefix(line, "# and in redis.conf") {
			break
		} else {
			return fmt.Errorf("the application cannot follow %q", line)
		}
	}
	return nil
}

func (a *application) sweep(p *part, count string) {
	var call func(cursor any, owed float64)
	call = func(cursor any, owed float64) {
		if owed += p.perSecond * tick.Seconds(); owed < 1 {
			a.after(0, func() { call(cursor, owed) })
			return
		}
		reply := a.do(p, "SCAN", cursor, "COUNT", count)
		a.then = append(a.then, func() {
			a.agenda[a.step] = append(a.agenda[a.step], func() { call(simtest.Must(reply.Slice())[0], owed-1) })
		})
	}
	call(0, 0)
}
