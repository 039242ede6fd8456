module syncgov.io/tools/redis

go 1.26.0

require github.com/alicebob/miniredis/v2 v2.41.0

require github.com/yuin/gopher-lua v1.1.1 // indirect
