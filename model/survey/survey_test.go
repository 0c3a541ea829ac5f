package survey_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/klauspost/compress/zstd"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/survey"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

const savedAt = 1_800_000_000_000

// A dump is an RDB file of string keys, without a checksum.
type dump []byte

func newDump() *dump { return new(dump("REDIS0011\xfa\x05ctime\x0a1800000000")) }

// add adds a key with that long left, which is negative if it is dead.
func (d *dump) add(name string, valueBytes int, left time.Duration) {
	*d = binary.LittleEndian.AppendUint64(append(*d, 0xfc), uint64(savedAt+left.Milliseconds()))
	*d = append(append(*d, 0, 0x40|byte(len(name)>>8), byte(len(name))), name...)
	*d = append(append(*d, 0x40|byte(valueBytes>>8), byte(valueBytes)), make([]byte, valueBytes)...)
}

func (d *dump) file() []byte { return append(*d, 0xff, 0, 0, 0, 0, 0, 0, 0, 0) }

func read(t *testing.T, content []byte) (*survey.Survey, error) {
	path := filepath.Join(t.TempDir(), "input")
	simtest.Must(0, os.WriteFile(path, content, 0o600))
	return survey.Read(t.Context(), []string{path}, survey.Options{})
}

func scenarioOf(t *testing.T, s *survey.Survey) *model.Scenario {
	doc, err := model.Read("imported", strings.NewReader(s.Scenario))
	var scenario *model.Scenario
	if err == nil {
		scenario, err = doc.Scenario()
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, s.Scenario)
	}
	return scenario
}

func TestNoTokenIdOrAddressIsShown(t *testing.T) {
	d, rng := newDump(), rand.New(rand.NewPCG(1, 1))
	token := func() string {
		return strings.Map(func(rune) rune { return 'a' + rng.Int32N(26) }, "zzzzzzzzzz")
	}
	for i := range 500 {
		for _, name := range []string{
			fmt.Sprint("user:", []string{"alice", "bob"}[i%2], ":cart:", i), fmt.Sprint("mail:carol@example.com:", i), fmt.Sprint("rate:10.1.2.", i),
			"app:session:" + token() + ":data", token() + ":profile", fmt.Sprint("sk_live_Zq8vTT3x:", i), fmt.Sprint("qzkxvbnwrt:", i), fmt.Sprint("flights:", i),
			fmt.Sprint("erin.smith@example.com:", i),
		} {
			d.add(name, 10, time.Hour)
		}
	}
	d.add("dave:1", 10, time.Hour)
	s := simtest.Must(read(t, d.file()))
	var names []string
	for _, f := range s.Families {
		names = append(names, f.Name)
	}
	slices.Sort(names)
	if want := strings.Fields("#2:* * app:session:* flights:* mail:* rate:* sk_live_* user:#1:cart:* user:#2:cart:*"); !slices.Equal(names, want) {
		t.Errorf("the families are %q", names)
	}
	if leak := regexp.MustCompile(`alice|bob|erin|carol|dave|10\.1|Zq8|qzkx`).FindString(s.Scenario); leak != "" {
		t.Errorf("the scenario shows %s", leak)
	}
}

// A count of 10,000 or more is known to 1%, and a fit has a few such errors; 5% allows for them.
func TestASteadyFlowIsFoundAgain(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, ttl := range []dist.Dist{
		dist.Fixed(60_000), dist.Uniform{Low: 20_000, High: 100_000}, dist.Exponential{Mean: 60_000},
		dist.Mix{{Dist: dist.Fixed(20_000), Weight: 0.8}, {Dist: dist.Fixed(300_000), Weight: 0.2}},
	} {
		const rate = 500
		d := newDump()
		for ago := 0.0; ago < 1e6; ago += 1000 * rng.ExpFloat64() / rate {
			if left := ttl.Draw(rng) - ago; left > 0 {
				d.add(fmt.Sprint("job:", int(ago*1000)), int(dist.LogNormal{Median: 100, P99: 900}.Draw(rng))%16000, time.Duration(left*1e6))
			}
		}
		s := simtest.Must(read(t, d.file()))
		w := scenarioOf(t, s).Workloads[0]
		if math.Abs(w.Writes/rate-1) > 0.05 || math.Abs(dist.Mean(w.TTL)/dist.Mean(ttl)-1) > 0.05 {
			t.Errorf("%+v was taken for\n%s", ttl, s.Scenario)
		}
	}
}

func TestABadDumpIsRefusedAtItsOffset(t *testing.T) {
	d := newDump()
	d.add("key", 100, time.Hour)
	whole := d.file()
	bad := [][]byte{
		append(slices.Clone(whole[:len(whole)-1]), 1),                               // checksum
		append(*newDump(), "\x00\x01k\x80\x7f\xff\xff\xffv"...),                     // a 2 GB value
		append(*newDump(), "\x10\x01k\xc3\x01\x80\x03\xff\xff\xffv"...),             // one byte that expands to 64 MB
		append(*newDump(), "\x02\x01k\x81\x7f\xff\xff\xff\xff\xff\xff\xff\x01m"...), // 9e18 members
	}
	for length := 9; length < len(whole); length++ {
		bad = append(bad, whole[:length])
	}
	for _, content := range bad {
		if _, err := read(t, content); err == nil || !strings.Contains(err.Error(), "input: offset ") {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestCompressionChangesNothing(t *testing.T) {
	d := newDump()
	d.add("key", 100, -time.Second)
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	simtest.Must(w.Write(d.file()))
	simtest.Must(0, w.Close())
	for _, content := range [][]byte{zipped.Bytes(), simtest.Must(zstd.NewWriter(nil)).EncodeAll(d.file(), nil)} {
		if s := simtest.Must(read(t, content)); s.DeadKeys != 1 {
			t.Errorf("%+v", s.Holding)
		}
	}
}

// Whatever is accepted must give a scenario that can be read. The third-party samples are seeds
// where they are at hand, and must all be accepted.
func FuzzRead(f *testing.F) {
	d := newDump()
	for i := range 40 {
		d.add(fmt.Sprint("otp:", i), i, time.Duration(i-10)*time.Second)
	}
	f.Add(d.file(), true)
	f.Add([]byte("redis_version:7.0.1\nuptime_in_seconds:1\ndb0:keys=5,expires=2,avg_ttl=9\nuptime_in_seconds:9\nused_memory:1"), true)
	f.Add([]byte("1) \"hz\"\n2) \"20\"\nmaxmemory 1gb\ncluster-enabled yes"), true)
	samples, _ := filepath.Glob("../../../shared/samples/[ri]*/*")
	for _, path := range samples {
		if content := simtest.Must(os.ReadFile(path)); len(content) < 20_000 {
			f.Add(content, true)
			f.Add(append(content[:len(content)-8:len(content)-8], make([]byte, 8)...), false) // changes get past no checksum
		}
	}
	fuzzing := flag.Lookup("test.fuzz").Value.String() != ""
	f.Fuzz(func(t *testing.T, content []byte, good bool) {
		s, err := read(t, content)
		if _, explained := errors.AsType[*model.InputError](err); err != nil && (!explained || good && !fuzzing) {
			t.Fatal(err)
		}
		if err == nil {
			scenarioOf(t, s)
		}
	})
}
