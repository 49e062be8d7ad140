import click


@click.command()
def tune() -> None:
    pass
