package trace_test

import (
	"context"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/trace"
)

func requests(ctx context.Context, text string) ([]trace.Request, error) {
	t, err := trace.Inspect(ctx, model.File{Name: "trace", Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(text)), nil
	}})
	if err != nil {
		return nil, err
	}
	var all []trace.Request
	reader := trace.NewReader(t, strings.NewReader(text), 1)
	for r := new(trace.Request); reader.Next(r); {
		all = append(all, *r)
	}
	return all, reader.Err()
}

const clean = "7,a,3,10,1,set,60\n7,a,3,10,1,get,0\n"

func TestTheWayAFileWasSavedChangesNothing(t *testing.T) {
	want, _ := requests(t.Context(), clean)
	if len(want) != 2 || want[1].At != 500*time.Millisecond || want[0].TTL != 60_000 {
		t.Fatalf("%+v", want)
	}
	for _, text := range []string{
		"\ufeffMy trace, from Monday\r\n\r\n7, a, 3, 10, 1, SET, 60\r\n,,,,,,\r\n7,a,3,10.0,1,Get,0,",
		"7;a;3;10;1;set;60\r7;a;3;10;1;get;0",
		`"7","a","3","10","1","set","60"` + "\n" + `"7","a","3","10","1","get","0"`,
		"TTL,Op,Key Size,key,size,op_time\n60,SET,3,a,10,7\n0,GET_LEASE,3,a,10,7",
	} {
		if got, err := requests(t.Context(), text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Add("key,op,size,op_count\na,GET,1,2")
	f.Add("OK\n1800000000.5 [0 lua] \"set\" \"k\" \"\\x00\\\"\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		all, err := requests(t.Context(), text)
		if err != nil && !strings.HasPrefix(err.Error(), "trace:") {
			t.Fatal(err)
		}
		for i, r := range all {
			if r.At < 0 || i > 0 && r.At < all[i-1].At || r.Op >= trace.Command && len(r.Words) == 0 {
				t.Fatalf("request %d is %+v", i, r)
			}
		}
	})
}
