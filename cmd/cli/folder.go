package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/ttlsim/ttlsim/model"
)

// manifestName lists the checksums of what ttlsim wrote into a folder. It may replace those files,
// and no others.
const manifestName = ".ttlsim-files"

const reportName = "report.html"

// writing is held while files are on their way into place, so that an interrupt waits for that.
var writing sync.Mutex

// checkFolder refuses, before any work is done, a folder that could not take a report.
func checkFolder(dir string) error {
	if strings.TrimSpace(dir) == "" {
		return model.Errorf("--out", "the name is empty; name a folder")
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() || errors.Is(err, syscall.ENOTDIR) {
		return model.Errorf("--out", "%s is a file or is inside one; name a folder", dir)
	}
	existing := nearestFolder(dir)
	probe, err := os.MkdirTemp(existing, ".ttlsim-")
	if err != nil {
		return model.Errorf("--out", "%s cannot be written to (%v); choose another folder", existing, errors.Unwrap(err))
	}
	return cmp.Or(os.Remove(probe), mayReplace(filepath.Join(dir, reportName), readManifest(dir)[reportName]))
}

// nearestFolder returns as much of a path as exists.
func nearestFolder(dir string) (existing string) {
	for existing = filepath.Clean(dir); existing != filepath.Dir(existing); existing = filepath.Dir(existing) {
		if _, err := os.Lstat(existing); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return existing
}

func checksum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func readManifest(dir string) map[string]string {
	listed, _ := os.ReadFile(filepath.Join(dir, manifestName)) // absent means empty
	sums := map[string]string{}
	for line := range strings.Lines(string(listed)) {
		if sum, name, ok := strings.Cut(strings.TrimSpace(line), "  "); ok && filepath.Base(name) == name {
			sums[name] = sum
		}
	}
	return sums
}

// mayReplace returns an error if there is a file at path that has none of those checksums.
func mayReplace(path string, sums ...string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if existing, err := os.ReadFile(path); err != nil || !slices.Contains(sums, checksum(existing)) {
		return model.Errorf("--out", "%s is not as ttlsim left it, so nothing was written; move it or choose another folder", path)
	}
	return nil
}

// writeFolder puts all of the files into dir, or none. It removes the figures of an earlier run that
// nobody has changed, which would be taken for this one's.
func writeFolder(ctx context.Context, dir string, files map[string][]byte) error {
	sums := readManifest(dir)
	var stale []string
	for name, sum := range sums {
		if _, fresh := files[name]; !fresh && slices.Contains([]string{".png", ".svg", ".pdf"}, filepath.Ext(name)) && mayReplace(filepath.Join(dir, name), sum) == nil {
			stale = append(stale, name)
			delete(sums, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := mayReplace(filepath.Join(dir, name), sums[name], checksum(files[name])); err != nil {
			return err
		}
		sums[name] = checksum(files[name])
	}
	files[manifestName] = nil
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		files[manifestName] = fmt.Appendf(files[manifestName], "%s  %s\n", sums[name], name)
	}
	if err := replaceFiles(ctx, dir, files); err != nil {
		return err
	}
	for _, name := range stale {
		_ = os.Remove(filepath.Join(dir, name)) // it may have gone already
	}
	return nil
}

// writeNew writes one file, unless something else is already there.
func writeNew(ctx context.Context, flag, path string, content []byte) error {
	if info, err := os.Lstat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 0) {
		if info.Size() == int64(len(content)) {
			if existing, _ := os.ReadFile(path); bytes.Equal(existing, content) {
				return nil
			}
		}
		return model.Errorf(flag, "%s is already there, so nothing was written; move it or choose another name", path)
	}
	return replaceFiles(ctx, filepath.Dir(path), map[string][]byte{filepath.Base(path): content})
}

// replaceFiles writes the files aside, then moves them into place.
func replaceFiles(ctx context.Context, dir string, files map[string][]byte) (err error) {
	writing.Lock()
	defer writing.Unlock()
	existing := nearestFolder(dir)
	defer func() {
		for made := filepath.Clean(dir); err != nil && made != existing && os.Remove(made) == nil; {
			made = filepath.Dir(made)
		}
	}()
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(dir, ".ttlsim-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	for name, content := range files {
		if err := errors.Join(ctx.Err(), os.WriteFile(filepath.Join(staging, name), content, 0o666)); err != nil {
			return err
		}
	}
	for name := range files {
		if err := os.Rename(filepath.Join(staging, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
