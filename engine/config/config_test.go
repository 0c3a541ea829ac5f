package config

import (
	"strings"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/engine/profile"
)

func TestEverySettingReadsBackWhatItPrints(t *testing.T) {
	for _, p := range profile.All() {
		want, got := Default(&p), Config{}
		for _, s := range Settings {
			if err := s.Set(&got, s.Get(&want)); err != nil {
				t.Error(s.Name, err)
			}
		}
		if got != want {
			t.Errorf("%s: %+v, want %+v", p.Name, got, want)
		}
	}
}

func TestSizesAreInTheUnitsOfRedisConf(t *testing.T) {
	for text, want := range map[string]int64{"1k": 1000, "1KB": 1024, " 1.5 gb ": 3 << 29, "0": 0} {
		got, err := ParseBytes(text)
		if again, _ := ParseBytes(FormatBytes(got)); got != want || again != want || err != nil {
			t.Errorf("%q is %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1", "1.5", "1xb", "nan", "1e30"} {
		if _, err := ParseBytes(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestATimeNeedsAUnit(t *testing.T) {
	if d, err := ParseDuration("2 days"); d != 48*time.Hour || err != nil {
		t.Error(d, err)
	}
	if _, err := ParseDuration("90"); err == nil || !strings.Contains(err.Error(), "write 90s") {
		t.Error(err)
	}
}
