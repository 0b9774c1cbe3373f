import { useRef, useState } from "preact/hooks";
import { token, tokenCluster, tokenWanted } from "../api/client";
import { PageHead } from "../parts/layout";
import { Notice } from "../parts/states";

export function SignInPage({ refusal }: { refusal: string }) {
  const field = useRef<HTMLInputElement>(null);
  const clusterField = useRef<HTMLInputElement>(null);
  const [complaint, setComplaint] = useState(refusal);
  const submit = (event: Event) => {
    event.preventDefault();
    const text = (field.current?.value ?? "").trim().replace(/^Bearer\s+/i, "");
    if (/^[!-~]+$/.test(text)) {
      token.set(text);
      tokenCluster.set((clusterField.current?.value ?? "").trim());
      tokenWanted.set(null);
    } else {
      setComplaint("a token has only printable ASCII characters, and no spaces");
    }
  };
  return (
    <form class="card stack sign-in" onSubmit={submit}>
      <PageHead title="Sign in">
        <p class="muted">
          Paste a token from this server's administrator. If it uses Kubernetes' own rights, use a token of yours, such
          as one from <code>kubectl create token ACCOUNT</code>.
        </p>
      </PageHead>
      {complaint && <Notice title="That token was refused.">{complaint}</Notice>}
      {!isSecureContext && (
        <Notice title="This connection is not encrypted.">Others on the network can read the token.</Notice>
      )}
      <label class="field">
        Token
        <input type="password" required autocomplete="off" ref={field} />
      </label>
      {/* Before a caller has signed in, the server tells nothing of its clusters. */}
      {(refusal || tokenCluster.get()) && (
        <label class="field">
          Cluster that issued it, if this server has several
          <input name="cluster" autocomplete="off" defaultValue={tokenCluster.get()} ref={clusterField} />
        </label>
      )}
      <button class="primary">Sign in</button>
      <small>It is kept in this tab until you close it, and sent only to this server.</small>
    </form>
  );
}
