package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ttlsim/ttlsim/cmd/web"
)

func webCommand() *cobra.Command {
	var port int
	c := &cobra.Command{
		Use:     "web",
		Short:   "Serve a playground for your browser",
		Long:    "Serve a playground on loopback: scenarios with sliders, and the expiry cycle animated.",
		Example: "  ttlsim web\n  ttlsim web --port 0",
		Args:    noArguments(),
		RunE: func(c *cobra.Command, _ []string) error {
			listener, err := listen(port, "")
			if err != nil {
				return err
			}
			fmt.Printf("The playground is at http://%s/ (Ctrl-C stops it)\n", listener.Addr())
			return web.Serve(c.Context(), listener)
		},
	}
	addPort(c, &port, "8380")
	return c
}
