"""Render the HTML templates. Jinja escapes every value, and the scripts insert text only as text nodes."""

lazy import jinja2


def render_template(name: str, **variables: object) -> str:
    """Render the file `name` of the `templates` directory."""
    loader = jinja2.PackageLoader("wsibench.reporting")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(name).render(variables)
