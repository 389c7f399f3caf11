package testbed

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"syscall"
	"testing"
)

// Tests take their ports below those of scripts/stack and those that the kernel hands out.
const (
	firstPort = 20000
	portCount = 4000
)

// FreePorts returns a range of n free loopback ports, such as "20110-20113". No other test gets them until this one
// ends.
func FreePorts(t testing.TB, n int) string {
	t.Helper()
	first := reservePorts(t, n)
	return fmt.Sprintf("%d-%d", first, first+n-1)
}

// reservePorts returns the first of n ports in a row.
func reservePorts(t testing.TB, n int) int {
	t.Helper()
	inRow := 0
	for port := firstPort + rand.IntN(portCount/2); port < firstPort+portCount; port++ {
		if !reservePort(t, port) {
			inRow = 0
			continue
		}
		inRow++
		if inRow == n {
			return port - n + 1
		}
	}
	t.Fatalf("found no %d free ports in a row", n)
	return 0
}

func reservePort(t testing.TB, port int) bool {
	lock, err := lockFile("port-"+strconv.Itoa(port), syscall.LOCK_NB)
	if err != nil {
		return false
	}
	t.Cleanup(func() { _ = lock.Close() })
	listener, err := net.Listen("tcp", loopback(port))
	if err != nil {
		return false
	}
	return listener.Close() == nil
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
