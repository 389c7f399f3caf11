package gateway

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/ui/auth"
	"github.com/coldgraph/coldgraph/ui/gateway/bolt"
	"github.com/coldgraph/coldgraph/ui/gateway/cypher"
)

const (
	// watchInterval is how often a connection checks that it may go on, even if it sends no query.
	watchInterval = 3 * time.Second

	// A query may have maxQueryBytes, and maxLoggedBytes without its literals. Its parameters have no limit.
	maxQueryBytes  = 1 << 20
	maxLoggedBytes = 64 << 10
)

// Why the gateway refuses a query.
const (
	refusedTooLong = "coldgraph takes queries of up to 1 MiB, and 64 KiB without literals; pass values as parameters"
	refusedUsers   = "coldgraph does not let anyone change the users of a snapshot"
	refusedOthers  = "coldgraph lets only admins list or end the running queries of a snapshot"
)

// A relay passes messages between a client that has logged in and its snapshot's server.
type relay struct {
	gateway *Gateway
	client  *visitor
	server  net.Conn
	address string // the client's

	requests  *bolt.Reader
	toServer  *bolt.Writer
	admission atomic.Pointer[admission] // changes if the client logs in anew
	nudged    chan struct{}

	inTransactionUntil atomic.Int64 // in Unix nanoseconds
}

func newRelay(g *Gateway, client *visitor, server net.Conn, admitted admission, address string) *relay {
	r := &relay{gateway: g, client: client, server: server, address: address, nudged: make(chan struct{}, 1)}
	r.toServer = bolt.NewWriter(server)
	r.requests = bolt.NewReader(bufio.NewReader(flushingReader{source: client, pending: r.toServer}))
	r.admission.Store(&admitted)
	return r
}

// A flushingReader sends on what is pending before it waits for more. Requests that came together thus go on together.
type flushingReader struct {
	source  io.Reader
	pending *bolt.Writer
}

func (f flushingReader) Read(buffer []byte) (int, error) {
	if err := f.pending.Flush(); err != nil {
		return 0, err
	}
	return f.source.Read(buffer)
}

// run returns once both connections are closed.
func (r *relay) run(ctx context.Context) {
	defer r.gateway.track(r)()
	ctx, stop := context.WithCancelCause(ctx)
	var tasks sync.WaitGroup
	tasks.Go(func() { stop(r.passRequests(ctx)) })
	tasks.Go(func() { stop(r.watch(ctx)) })
	tasks.Go(func() {
		// Between two plain TCP connections, the kernel does this copy alone.
		_, err := io.Copy(r.client.Conn, r.server)
		stop(err)
	})
	<-ctx.Done()
	_ = r.server.Close()
	_ = r.client.Close()
	tasks.Wait()
	slog.Debug("a Bolt connection has ended", "snapshot", r.admission.Load().target.Name, "cause", context.Cause(ctx))
}

func (r *relay) nudge() {
	select {
	case r.nudged <- struct{}{}:
	default:
	}
}

// watch returns when the login or the snapshot has ended.
func (r *relay) watch(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-r.nudged:
		case <-time.After(watchInterval):
		}
		if err := r.check(ctx); isOver(err) {
			return err
		}
	}
}

// check fails unless it knows that the connection may go on.
func (r *relay) check(ctx context.Context) error {
	held := r.admission.Load()
	now, err := r.gateway.admit(ctx, held.login, auth.SessionMaxAge)
	if err == nil && now.target.Build != held.target.Build {
		return errRebuilding
	}
	return err
}

func (r *relay) passRequests(ctx context.Context) error {
	for {
		head, err := r.requests.ReadHead()
		if err != nil {
			return err
		}
		if err := r.followTransaction(head.Kind()); err != nil {
			return err
		}
		switch head.Kind() {
		case bolt.Run:
			err = r.passRun(ctx, head)
		case bolt.Logon:
			err = r.passLogon(ctx, head)
		default:
			err = r.toServer.WriteAndPassOn(head, r.requests)
		}
		if err != nil {
			return err
		}
	}
}

// passRun sends a query on once it is on its way into the access log. While the archive is down it fails, which closes
// the connection. A driver then tries again, and its next login is told why.
func (r *relay) passRun(ctx context.Context, head bolt.Message) error {
	query, readErr := r.requests.ReadQuery(maxQueryBytes)
	if readErr != nil && !errors.Is(readErr, bolt.ErrTooLarge) {
		return readErr
	}
	if err := r.check(ctx); err != nil {
		return err
	}
	held := r.admission.Load()
	entry := audit.Entry{
		Caller:   held.person.Caller(audit.ViaGateway, r.address),
		Action:   audit.Query,
		Outcome:  audit.Refused,
		Snapshot: held.target.Name,
		Query:    cypher.Redact(query),
	}
	abilities := cypher.AbilitiesOf(query)
	switch {
	case readErr != nil || len(entry.Query) > maxLoggedBytes:
		entry.Query = ""
		entry.Detail = refusedTooLong
	case abilities.ChangesUsers:
		entry.Detail = refusedUsers
	case !held.person.IsAdmin() && abilities.ReachesOtherQueries:
		entry.Detail = refusedOthers
	case cypher.IsPoll(entry.Query):
		entry.Action = audit.Poll
		entry.Outcome = audit.Begun
	default:
		entry.Outcome = audit.Begun
	}
	if err := r.gateway.log.Add(ctx, entry); err != nil {
		return err
	}
	if entry.Outcome == audit.Refused {
		r.refuseQuery(entry.Detail)
		return nil
	}
	return r.toServer.WriteAndPassOn(bolt.StartOfRun(head, query), r.requests)
}

// refuseQuery has the server itself fail, with the reason in its message. So the failure comes in its turn among the
// answers, and the server's state is what the client takes it to be.
func (r *relay) refuseQuery(reason string) {
	r.toServer.Write(bolt.NewRun("CALL `" + reason + "`()"))
}

// passLogon handles a client that logs in again on an open connection, as a driver does when its password changes.
func (r *relay) passLogon(ctx context.Context, head bolt.Message) error {
	message, err := r.requests.ReadRest(head, maxLoginBytes)
	if err != nil {
		return err
	}
	logon, err := message.Map()
	if err != nil {
		return err
	}
	admitted, err := r.gateway.logIn(ctx, logon.Login(), r.address)
	if err != nil {
		return err
	}
	if admitted.target.Build != r.admission.Load().target.Build {
		return errors.New("the login is for another container") // The driver then opens a new connection.
	}
	r.admission.Store(&admitted)
	r.toServer.Write(bolt.NewMessage(bolt.Logon, logon.WithLogin(serverLogin(admitted.target))))
	return nil
}
