package main

import (
	"log"
	"net"
	"os/exec"
	"time"
)

// A ui is a running `coldgraph ui`.
type ui struct {
	*exec.Cmd
	address string
}

// startUI starts the web page on a free port, and waits up to ten seconds for it to listen.
func (b *bench) startUI(env ...string) ui {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	page := ui{Cmd: b.command("ui"), address: listener.Addr().String()}
	_ = listener.Close()
	page.Env = append(page.Env, "COLDGRAPH_UI_LISTEN="+page.address, "COLDGRAPH_UI_TOKEN="+uiToken)
	page.Env = append(page.Env, env...)
	if err := page.Start(); err != nil {
		log.Fatal(err)
	}
	for range 100 {
		if conn, err := net.Dial("tcp", page.address); err == nil {
			_ = conn.Close()
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return page
}

// stop returns the most bytes that the process has had resident.
func (u ui) stop() (peak int64) {
	_ = u.Process.Kill()
	_ = u.Wait()
	return peakOf(u.Cmd)
}
