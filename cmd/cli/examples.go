package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/examples"
	"github.com/ttlsim/ttlsim/plots/report"
)

func examplesCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "examples [NAME]",
		Short:     "List the embedded scenarios, or print one",
		Example:   "  ttlsim examples\n  ttlsim examples otp > mine.yaml",
		Args:      needs(0, 1, "one example's name"),
		ValidArgs: examples.Names(),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				example, ok := examples.Find(args[0])
				if !ok {
					return model.Errorf("", "there is no example %q; %s", args[0], model.Suggest(args[0], examples.Names()))
				}
				_, err := fmt.Print(example.Text)
				return err
			}
			list := report.Table{Title: `Run one with "ttlsim run NAME", or print it with "ttlsim examples NAME".` + "\n"}
			for _, example := range examples.All() {
				list.Rows = append(list.Rows, []string{example.Name, example.About})
			}
			_, err := fmt.Print(list.Text())
			return err
		},
	}
}
