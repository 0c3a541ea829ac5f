package files_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/files"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

func TestAFileIsReadTheSameHoweverItIsCompressed(t *testing.T) {
	const text = "some text\n"
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	simtest.Must(io.WriteString(w, text))
	simtest.Must(0, w.Close())
	for _, content := range [][]byte{[]byte(text), zipped.Bytes(), simtest.Must(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil)} {
		path := filepath.Join(t.TempDir(), "file")
		simtest.Must(0, os.WriteFile(path, content, 0o600))
		f := simtest.Must(files.Open(t.Context(), path))
		if got, err := io.ReadAll(f); string(got) != text || errors.Join(err, f.Close()) != nil {
			t.Errorf("%q, %v", got, err)
		}
	}
}

func TestWhatCannotBeReadIsTheUsersToMend(t *testing.T) {
	for _, path := range []string{filepath.Join(t.TempDir(), "absent"), t.TempDir()} {
		_, err := files.Open(t.Context(), path)
		if e, ok := errors.AsType[*model.InputError](err); !ok || !strings.HasPrefix(e.Where, path) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
