-- Intake is by any route, apart from theatre fluids and blood products. The balance is intake and
-- blood products less urine; drains and other losses are charted too unevenly to count.
SELECT
    stay_id,
    window_name,
    intake AS fluid_intake,  -- Fluid intake [mL]
    theatre AS theatre_fluids,  -- Fluids given in theatre or before arrival [mL]
    blood AS blood_products,  -- Blood products [mL]
    urine AS urine_output,  -- Urine output [mL]
    intake + blood - urine AS fluid_balance  -- Fluid balance [mL]
FROM window_volumes
