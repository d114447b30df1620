import { render } from "preact";
import "./app/register";
import { IssuedKeyDialog } from "./screens/access/issued-key";
import { Shell } from "./screens/shell";
import { SignIn } from "./screens/sign-in";
import { workspace } from "./state/auth";

function App() {
  return workspace.value ? <Shell workspace={workspace.value} /> : <SignIn />;
}

render(
  <>
    <App />
    <IssuedKeyDialog />
  </>,
  document.getElementById("app") as HTMLElement,
);
