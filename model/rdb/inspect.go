package rdb

import (
	"context"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
)

// Inspect checks a whole dump, and counts what it holds.
func Inspect(ctx context.Context, file model.File) (*model.Dump, error) {
	c := counter{File: file, earliest: engine.Never}
	header, err := ReadFile(ctx, file, &c)
	if c.Server, c.SavedAt, c.Notes = header.Server, header.SavedAt, header.Notes(); c.SavedAt == 0 && c.earliest != engine.Never {
		c.SavedAt = min(max(c.earliest, 1e12), 5e12)
		c.Notes = append(c.Notes, "the dump does not say when it was saved, so that is taken to be its earliest deadline")
	}
	return &c.Dump, err
}

// ReadFile is Read for a file that is not yet open.
func ReadFile(ctx context.Context, file model.File, v Visitor) (Header, error) {
	from, err := file.Open(ctx)
	if err != nil {
		return Header{}, err
	}
	defer from.Close()
	return Read(file.Name, from, v)
}

// Notes returns what the user should know about a dump that has been read to its end.
func (h Header) Notes() (notes []string) {
	if h.Unchecked {
		notes = append(notes, "the dump has no checksum, so damage may have gone unseen")
	}
	if h.Trailing {
		notes = append(notes, "something follows the snapshot, as in an append-only file, and was not read")
	}
	return notes
}

type counter struct {
	model.Dump
	earliest engine.Millis
}

func (c *counter) Begin(Header) error { return nil }

func (c *counter) Member(_ *Key, m *Member) {
	c.Members++
	c.MemberTTLs, c.earliest = c.MemberTTLs || m.Deadline != engine.Never, min(c.earliest, m.Deadline)
}

func (c *counter) Key(k *Key) {
	c.Keys++
	c.HighestDB, c.earliest = max(c.HighestDB, k.DB), min(c.earliest, k.Deadline)
	if k.Type.Kind() != profile.String {
		c.Collections++
	}
}
