package conf_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/model/survey/conf"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

func read(t *testing.T, path, text string) *conf.Settings {
	s := conf.New()
	simtest.Must(0, s.Read(t.Context(), path, strings.Split(text, "\n")))
	return s
}

func TestASlipIsNamedAtItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"port 1\nmaxmemroy 2gb":          "c:2: no server has a setting maxmemroy; did you mean maxmemory?",
		"maxmemory-policy\nhz 50":        "c:1: maxmemory-policy has no value",
		"hz 50\nmaxmemory":               "c:2: maxmemory has no value",
		"database 3\nmaxmemory\n2gb":     "<nil>",
		"hash-max-listpack-value 1kb":    "<nil>",
		"list-max-ziplist-entries 512\n": "<nil>",
	} {
		if got := fmt.Sprint(read(t, "c", text).Fault()); !strings.HasPrefix(got, want) {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestAnIncludeIsFoundWhateverItsFolderIsCalled(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "prod [eu]")
	simtest.Must(0, os.Mkdir(dir, 0o700))
	simtest.Must(0, os.WriteFile(dir+"/extra.conf", []byte("hz 30"), 0o600))
	if s := read(t, dir+"/redis.conf", "include /etc/redis/extra.conf"); s.Values["hz"] != "30" {
		t.Errorf("%+v", s)
	}
}
