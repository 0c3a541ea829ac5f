package human

import "testing"

func TestQuantitiesReadAsPeopleWriteThem(t *testing.T) {
	for _, c := range [][2]string{
		{Number(1234567.8), "1,234,568"}, {Number(0.012345), "0.0123"}, {Count(12.54), "12.5"}, {Short(3.5e6), "3.5M"},
		{Bytes(1023), "1,023 B"}, {Bytes(1.5 * (1 << 30)), "1.5 GiB"}, {Seconds(0.0205), "20.5 ms"}, {Seconds(492), "8.2 min"},
		{Percent(1e-7), "<0.001%"}, {Percent(0.9999), ">99.9%"}, {Percent(0.123), "12%"},
		{List([]string{"a", "b", "c"}), "a, b and c"}, {Plural(1, "key"), "1 key"}, {Plural(2, "key"), "2 keys"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
