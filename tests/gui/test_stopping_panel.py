def test_a_suggested_tolerance_follows_the_formula_until_one_is_typed(launch):
    app = launch("x^2 + y^2", optimizers="gd")
    app.type(app.window.formula.editor, "1e-8(x^2 + y^2)")
    assert app.result.runs[0].outcome == "minimum"
    field = app.window.sidebar.stop.more.rows["tol"].field
    assert float(field.text().replace("−", "-")) == app.document.scene.tol < 1e-12
    app.type(field, "1e-5").type(app.window.formula.editor, "1e-9(x^2 + y^2)")
    assert (app.document.scene.tol, app.result.runs[0].outcome) == (1e-5, "stalled")
