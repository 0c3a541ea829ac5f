module github.com/ttlsim/ttlsim/cmd/bench

go 1.27

require (
	github.com/alicebob/miniredis/v2 v2.41.0
	github.com/maypok86/otter/v2 v2.4.0
)

require github.com/yuin/gopher-lua v1.1.2 // indirect
