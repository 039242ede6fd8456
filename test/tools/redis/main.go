// Command redis stands in for redis-server where there is no micromamba. It is enough for Argo CD's cache.
package main

import (
	"flag"
	"log"
	"net"
	"time"

	"github.com/alicebob/miniredis/v2"
)

func main() {
	bind, port := flag.String("bind", "127.0.0.1", "address"), flag.String("port", "6379", "port")
	flag.String("dir", "", "ignored: nothing is stored")
	flag.Parse()
	server := miniredis.NewMiniRedis()
	if err := server.StartAddr(net.JoinHostPort(*bind, *port)); err != nil {
		log.Fatal(err)
	}
	for range time.Tick(time.Second) {
		server.FastForward(time.Second) // Its keys expire only when told to.
	}
}
