package census_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/model/modeltest"
	"github.com/ttlsim/ttlsim/model/rdb"
	"github.com/ttlsim/ttlsim/model/rdb/rdbtest"
	"github.com/ttlsim/ttlsim/model/survey/census"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

func TestKeysAreTalliedByFamilyAndSize(t *testing.T) {
	d, sizer := rdbtest.New(), modeltest.Scenario(t, "otp").Sizer()
	for i := range 100 {
		d.Add(fmt.Sprint("code:", i), 10, time.Duration(i-29)*time.Minute-time.Second)
		d.AddLasting(fmt.Sprint("user:", i), []int{10, 5000}[i%2])
	}
	c := &census.Census{Begun: func(h rdb.Header) (census.Setup, error) {
		return census.Setup{Source: sizer, Target: sizer, Now: h.SavedAt}, nil
	}}
	simtest.Must(rdb.Read("dump", bytes.NewReader(d.File()), c))
	var got []string
	for _, p := range c.Parts(10) {
		got = append(got, fmt.Sprintf("%s %d %d", p.Family, p.Keys, p.DeadKeys))
	}
	if slices.Sort(got); !slices.Equal(got, []string{"code:* 100 30", "user:* 50 0", "user:* 50 0"}) {
		t.Errorf("%q", got)
	}
}
