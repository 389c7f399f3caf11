package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/agents/monitor"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui"
)

func (a *app) uiCommand() *cobra.Command {
	var printLogin bool
	command := &cobra.Command{
		Use:   "ui",
		Short: "Serve the web page and the HTTP API",
		Long: "Serves the web page and the HTTP API on ui.listen. It stores requests for snapshots, and a transfer agent builds them;\n" +
			"`coldgraph serve` runs both in one process.",
		Args: cobra.NoArgs,
		RunE: a.service(func(ctx context.Context, settings *config.Config, archive *lazyArchive) error {
			if printLogin {
				return a.printLogin(ctx, settings, archive)
			}
			if settings.AMQP.URL == "" {
				slog.Warn("this process builds no snapshots, and amqp.url is not set: a request waits until `coldgraph agent transfer` " +
					"finds it in the archive; `coldgraph serve` runs the page and the agents together")
			}
			return a.runSite(ctx, settings, archive, siteHooks{})
		}),
	}
	command.Flags().BoolVar(&printLogin, "print-login", false, "print the login link and exit, whether or not the site is running")
	return command
}

// siteHooks tie the site to the agents of its process. Each is optional.
type siteHooks struct {
	Wake   func()
	Health func(context.Context) error
}

func newSite(settings *config.Config, lazy *lazyArchive, hooks siteHooks) (*ui.Site, error) {
	return ui.New(ui.Options{
		Settings: settings.UI, Prefix: settings.Elasticsearch.Prefix, Zone: settings.Zone(), Version: version(),
		Metrics: monitor.Metrics(lazy.get), Health: hooks.Health,
		Connect: func(ctx context.Context) (*snapshot.Service, error) {
			archive, err := lazy.get(ctx)
			return newSnapshotService(settings, archive, hooks.Wake), err
		},
	})
}

func (a *app) printLogin(ctx context.Context, settings *config.Config, archive *lazyArchive) error {
	site, err := newSite(settings, archive, siteHooks{})
	if err != nil {
		return err
	}
	link, token, err := site.Login(ctx, settings.UI.Listen)
	if err != nil {
		return err
	}
	return a.result(map[string]string{"url": link, "token": token}, func(w io.Writer) { render.Line(w, "%s", link) })
}

// runSite serves until ctx ends.
func (a *app) runSite(ctx context.Context, settings *config.Config, archive *lazyArchive, hooks siteHooks) error {
	site, err := newSite(settings, archive, hooks)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", settings.UI.Listen)
	if err != nil {
		return fmt.Errorf("the web page cannot start (%w); choose another ui.listen", err)
	}
	address := listener.Addr().String()
	slog.Info("the web page is up; `coldgraph ui --print-login` prints its login link", "url", site.Address(address))
	go a.offerLogin(ctx, site, address)
	return site.Serve(ctx, listener)
}

// offerLogin waits for the token, and shows the link to a person at a terminal. It must never reach a log.
func (a *app) offerLogin(ctx context.Context, site *ui.Site, address string) {
	link, _, err := site.Login(ctx, address)
	if err != nil && ctx.Err() == nil {
		slog.Warn("the web page waits for Elasticsearch, which keeps its login", "error", err)
	}
	for ; err != nil; link, _, err = site.Login(ctx, address) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(2 * time.Second):
		}
	}
	// `docker run --tty` gives a terminal too, and logs it. Only a person's shell has a parent.
	if a.console.canAsk() && os.Getppid() > 1 {
		a.console.printf("\nLog in at %s\n\n", link)
	}
}
