import { render } from "preact";

render(<h1>OwlMux</h1>, document.body);
